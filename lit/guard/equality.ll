; LLVM rewrites `i >= len` to `i == len`. The guard then keeps `len` outside the range of `i`.
;
; RUN: %opt -passes='print<polyguard>' -disable-output %s 2>&1 | FileCheck %s

; CHECK: dead end: loop -> fail (removed)
; CHECK: bounds: len >= n{{$}}
define void @equality(ptr %a, i64 %n, i64 %len) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %pass ]
  %at.end = icmp eq i64 %i, %len
  br i1 %at.end, label %fail, label %pass
pass:
  %element = getelementptr i64, ptr %a, i64 %i
  store i64 %i, ptr %element
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
fail:
  unreachable
exit:
  ret void
}
