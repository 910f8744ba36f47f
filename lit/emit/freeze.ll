; The guard reasons about a frozen sum as if it wrapped, so the copy must not make it poison with `nuw`.
; RUN: %opt -passes="polyguard<no-threshold>" -S %s | FileCheck %s
; CHECK-LABEL: {{^}}loop:
; CHECK:       add nuw i64
; CHECK-LABEL: {{^}}loop.fast:
; CHECK:       [[SUM:%.+]] = add i64
; CHECK-NEXT:  freeze i64 [[SUM]]

define void @kernel(ptr %a, i64 %n, i64 %len, i64 %s) {
entry:
  br label %loop
loop:
  %j = phi i64 [0, %entry], [%j1, %pass]
  %t = add nuw i64 %j, %s
  %u = freeze i64 %t
  %c = icmp ult i64 %u, %len
  br i1 %c, label %pass, label %fail
pass:
  %g = getelementptr i64, ptr %a, i64 %u
  store i64 %j, ptr %g
  %j1 = add i64 %j, 1
  %x = icmp slt i64 %j1, %n
  br i1 %x, label %loop, label %done
fail:
  unreachable
done:
  ret void
}
