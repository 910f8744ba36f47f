; A loop that holds an irreducible cycle, or has two back edges, is refused and stays as it is.
;
; RUN: %opt -passes=polyguard -S %s -o %t.ll 2>&1 | FileCheck %s --implicit-check-not=remark:
; RUN: %plain_opt -S %s | diff %t.ll -

; CHECK: remark: {{.*}} `irreducible_inside` as it is: a loop has several entries or several back edges
define void @irreducible_inside(ptr %a, i64 %n, i64 %len, i1 %side) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp slt i64 %i, %len
  br i1 %ok, label %choose, label %fail
choose:
  br i1 %side, label %left, label %right
left:
  br label %right
right:
  %again = load volatile i1, ptr %a
  br i1 %again, label %left, label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  unreachable
exit:
  ret void
}

; A cycle with two entries is no loop, so there is nothing to remark on.
define void @irreducible(ptr %a, i64 %n, i1 %side) {
entry:
  br i1 %side, label %left, label %right
left:
  %i = phi i64 [ 0, %entry ], [ %next, %right ]
  store i64 %i, ptr %a
  br label %right
right:
  %j = phi i64 [ 0, %entry ], [ %i, %left ]
  %next = add i64 %j, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %left, label %exit
exit:
  ret void
}

; CHECK: remark: {{.*}} `two_latches` as it is: a loop has several entries or several back edges
define void @two_latches(ptr %a, i64 %n, i1 %skip) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ], [ %next, %write ]
  %next = add i64 %i, 1
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  br i1 %skip, label %loop, label %write
write:
  store i64 %i, ptr %a
  br label %loop
exit:
  ret void
}
