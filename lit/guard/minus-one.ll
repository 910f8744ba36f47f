; The guard computes a quotient by -1 without trapping on the least dividend. Front ends fold such a division.
; RUN: %opt -passes=polyguard -S %s | FileCheck %s

; CHECK-LABEL: polyguard.guard:
; CHECK:       icmp eq i64 %{{.*}}, -9223372036854775808
; CHECK:       [[DIVISOR:%.*]] = select i1 %{{.*}}, i64 1, i64 -1
; CHECK:       sdiv i64 %{{.*}}, [[DIVISOR]]
; CHECK:       loop.fast:

target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %a, i64 %n, i64 %x) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %len = sdiv i64 %x, -1
  %fits = icmp slt i64 %i, %len
  br i1 %fits, label %body, label %fail

body:
  %p = getelementptr i64, ptr %a, i64 %i
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit

fail:
  call void @llvm.trap()
  unreachable

exit:
  ret void
}
