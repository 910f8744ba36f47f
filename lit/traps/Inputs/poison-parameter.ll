; i64 limit = t_len ? *t_len : poison;
; for (j < m) for (i < n) {            // both at least once
;   check(i * m + j < len);  a[i * m + j] += 1;
;   if (i - j >= gap) { check(i < limit);  a[i * m + j] *= t[i]; }
; }
define void @kernel(ptr noalias %a, i64 %len, ptr noalias %t, ptr %t_len, i64 %gap, i64 %n, i64 %m) {
entry:
  %absent = icmp eq ptr %t_len, null
  br i1 %absent, label %start, label %present

present:
  %loaded = load i64, ptr %t_len
  br label %start

start:
  %limit = phi i64 [ poison, %entry ], [ %loaded, %present ]
  br label %column

column:
  %j = phi i64 [ 0, %start ], [ %j.next, %column.latch ]
  br label %row

row:
  %i = phi i64 [ 0, %column ], [ %i.next, %row.latch ]
  %offset = mul nsw i64 %i, %m
  %x = add nsw i64 %offset, %j
  %x.ok = icmp ult i64 %x, %len
  br i1 %x.ok, label %increment, label %x.bad

increment:
  %element = getelementptr inbounds i64, ptr %a, i64 %x
  %old = load i64, ptr %element
  %new = add i64 %old, 1
  store i64 %new, ptr %element
  %distance = sub nsw i64 %i, %j
  %wanted = icmp sge i64 %distance, %gap
  br i1 %wanted, label %look.up, label %row.latch

look.up:
  %i.ok = icmp ult i64 %i, %limit
  br i1 %i.ok, label %scale, label %i.bad

scale:
  %entry.address = getelementptr inbounds i64, ptr %t, i64 %i
  %factor = load i64, ptr %entry.address
  %scaled = mul i64 %new, %factor
  store i64 %scaled, ptr %element
  br label %row.latch

row.latch:
  %i.next = add nsw i64 %i, 1
  %more.rows = icmp slt i64 %i.next, %n
  br i1 %more.rows, label %row, label %column.latch

column.latch:
  %j.next = add nsw i64 %j, 1
  %more.columns = icmp slt i64 %j.next, %m
  br i1 %more.columns, label %column, label %exit

x.bad:
  call void @out_of_bounds(i32 1, i64 %x, i64 %i, i64 %j)
  unreachable

i.bad:
  call void @out_of_bounds(i32 2, i64 %i, i64 %i, i64 %j)
  unreachable

exit:
  ret void
}

declare void @out_of_bounds(i32, i64, i64, i64) noreturn
