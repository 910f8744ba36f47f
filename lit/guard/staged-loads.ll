; The loop loads a length through a pointer that it has first checked for null. The guard does so in the same
; order, and tests that the loop's stores leave the length alone.
;
; RUN: %opt -passes='print<polyguard>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=PRINT
; RUN: %opt -passes=polyguard -S %s | FileCheck %s

; PRINT:     bounds: {{.*}}header
; PRINT-DAG: bounds: len >= n{{$}}
; PRINT-DAG: overlap: {{.*}}header
;
; CHECK:     {{^}}polyguard.guard:
; CHECK-NOT: load
; CHECK:     [[HEADER:%[0-9]+]] = freeze ptr %header
; CHECK-NOT: load
; CHECK:     [[ADDRESS:%[0-9]+]] = ptrtoint ptr [[HEADER]] to i64
; CHECK-NOT: load
; CHECK:     [[PRESENT:%[0-9]+]] = icmp {{ne|sgt|sge}} i64 [[ADDRESS]], {{0|1}}{{$}}
; CHECK-NOT: load
; CHECK:     br i1 [[PRESENT]]
; CHECK:     load i64, ptr [[HEADER]]
; CHECK:     {{^}}loop.fast:
; CHECK-NOT: load
define void @staged(ptr %a, i64 %n, ptr %header) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %pass ]
  %absent = icmp eq ptr %header, null
  br i1 %absent, label %fail, label %present
present:
  %len = load i64, ptr %header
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
