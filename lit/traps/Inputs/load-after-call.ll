define void @kernel(ptr %d, ptr %a, i64 %n, i64 %m) noinline {
entry:
  br label %outer
outer:
  %i = phi i64 [0, %entry], [%i1, %latch]
  call void @validate(ptr %d)
  %len = load i64, ptr %d, !invariant.load !{}
  br label %loop
loop:
  %j = phi i64 [0, %outer], [%j1, %pass]
  %c = icmp slt i64 %j, %len
  br i1 %c, label %pass, label %fail
pass:
  %g = getelementptr i64, ptr %a, i64 %j
  store i64 %i, ptr %g
  %j1 = add i64 %j, 1
  %x = icmp slt i64 %j1, %m
  br i1 %x, label %loop, label %latch
latch:
  %i1 = add i64 %i, 1
  %y = icmp slt i64 %i1, %n
  br i1 %y, label %outer, label %done
fail:
  call void @abort()
  unreachable
done:
  ret void
}
declare void @validate(ptr)
declare void @abort()
