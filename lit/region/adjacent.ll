; One loop's exit is the next one's header, and its sum is the next one's start. Both paths of the first loop
; must lead to the second guard, each with its own sum.
;
; RUN: %opt -passes=polyguard -pass-remarks=polyguard -S %s 2>&1 | FileCheck %s

; CHECK-COUNT-2: remark: {{.*}} removed 1 check from a loop in `adjacent`, behind one guard
; CHECK:         {{^}}exit:
; CHECK-NEXT:    [[RESULT:%.*]] = phi i64
; CHECK-NEXT:    ret i64 [[RESULT]]
; CHECK:         {{^}}polyguard.guard{{[0-9]+}}:
; CHECK-NEXT:    phi i64
; CHECK-DAG:     [ %s.next, %first.pass ]
; CHECK-DAG:     , %first.pass.fast ]
define i64 @adjacent(ptr %a, i64 %n, i64 %len) {
entry:
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first.pass ]
  %s = phi i64 [ 0, %entry ], [ %s.next, %first.pass ]
  %i.ok = icmp slt i64 %i, %len
  br i1 %i.ok, label %first.pass, label %fail
first.pass:
  %p = getelementptr i64, ptr %a, i64 %i
  %x = load i64, ptr %p
  %s.next = add i64 %s, %x
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %first, label %second
second:
  %j = phi i64 [ 0, %first.pass ], [ %j.next, %second.pass ]
  %t = phi i64 [ %s.next, %first.pass ], [ %t.next, %second.pass ]
  %j.ok = icmp slt i64 %j, %len
  br i1 %j.ok, label %second.pass, label %fail
second.pass:
  %q = getelementptr i64, ptr %a, i64 %j
  %y = load i64, ptr %q
  %t.next = xor i64 %t, %y
  %j.next = add i64 %j, 1
  %j.more = icmp slt i64 %j.next, %n
  br i1 %j.more, label %second, label %exit
fail:
  unreachable
exit:
  ret i64 %t.next
}
