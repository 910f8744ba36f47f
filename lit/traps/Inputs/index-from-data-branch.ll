; for i in 1..n, j in 0..n: out[j * n + (x[j * n + i] >= 0 ? i - 1 : i)] = 1, with a check on each way.
define void @kernel_store(ptr noalias %out, ptr %x, i64 %columns, i64 %n) noinline {
entry:
  %has_work = icmp ugt i64 %n, 1
  br i1 %has_work, label %outer, label %done

outer:
  %i = phi i64 [ 1, %entry ], [ %i.next, %outer.latch ]
  %left = add i64 %i, -1
  br label %inner

inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %join ]
  %row = mul i64 %j, %n
  %x.at = add i64 %row, %i
  %x.address = getelementptr double, ptr %x, i64 %x.at
  %value = load double, ptr %x.address
  %is_negative = fcmp ult double %value, 0.0
  br i1 %is_negative, label %stay, label %shift

shift:
  %left.fits = icmp ult i64 %left, %columns
  br i1 %left.fits, label %join, label %shift.fails

stay:
  %i.fits = icmp ult i64 %i, %columns
  br i1 %i.fits, label %join, label %stay.fails

join:
  %column = phi i64 [ %left, %shift ], [ %i, %stay ]
  %out.column = getelementptr double, ptr %out, i64 %column
  %out.address = getelementptr double, ptr %out.column, i64 %row
  store double 1.0, ptr %out.address
  %j.next = add i64 %j, 1
  %j.ends = icmp eq i64 %j.next, %n
  br i1 %j.ends, label %outer.latch, label %inner

outer.latch:
  %i.next = add i64 %i, 1
  %i.ends = icmp eq i64 %i.next, %n
  br i1 %i.ends, label %done, label %outer

shift.fails:
  call void @shift_fails()
  unreachable

stay.fails:
  call void @stay_fails()
  unreachable

done:
  ret void
}

declare void @shift_fails() noreturn
declare void @stay_fails() noreturn
