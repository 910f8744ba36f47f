; A branch whose two edges reach one block gives its phi two entries. The copy must be valid IR.
; RUN: %opt -passes="polyguard<no-threshold>,verify" -pass-remarks=polyguard -disable-output %s 2>&1 | FileCheck %s
; CHECK: removed 1 check from a loop in `kernel`

define void @kernel(ptr %a, i64 %n, i64 %len, i1 %b) {
entry:
  br label %loop
loop:
  %j = phi i64 [0, %entry], [%j1, %join]
  %c = icmp slt i64 %j, %len
  br i1 %c, label %pass, label %fail
pass:
  br i1 %b, label %join, label %join
join:
  %v = phi i64 [%j, %pass], [%j, %pass]
  %g = getelementptr i64, ptr %a, i64 %j
  store i64 %v, ptr %g
  %j1 = add i64 %j, 1
  %x = icmp slt i64 %j1, %n
  br i1 %x, label %loop, label %done
fail:
  unreachable
done:
  ret void
}
