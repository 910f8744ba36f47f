; A branch before the loop has proved the check, so there is no guard, and the checked loop is gone.
;
; RUN: %opt -passes=polyguard -pass-remarks=polyguard -S %s 2>&1 | FileCheck %s --implicit-check-not=unreachable

; CHECK:     remark: {{.*}} removed 1 check from a loop in `proved`, with no guard
; CHECK-NOT: polyguard.fallback
; CHECK:     store i64
; CHECK-NOT: polyguard.fallback
define void @proved(ptr %a, i64 %n, i64 %len) {
entry:
  %fits = icmp sle i64 %n, %len
  %runs = icmp sgt i64 %n, 0
  %both = and i1 %fits, %runs
  br i1 %both, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %pass ]
  %ok = icmp slt i64 %i, %len
  br i1 %ok, label %pass, label %fail
pass:
  %element = getelementptr i64, ptr %a, i64 %i
  store i64 %i, ptr %element
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  unreachable
exit:
  ret void
}
