; listing-6.jl, written out in the form that Julia gives it: a rotated loop that counts from 1 and exits
; on equality, with no wrap flags.

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%Vector = type { ptr, i64 } ; data, length

define void @listing_6(ptr noundef nonnull align 8 dereferenceable(16) %A, i64 noundef %n) {
top:
  %data = load ptr, ptr %A, align 8
  %len.field = getelementptr inbounds %Vector, ptr %A, i64 0, i32 1
  %len = load i64, ptr %len.field, align 8
  %last = call i64 @llvm.smax.i64(i64 %n, i64 0)
  %empty = icmp slt i64 %n, 1
  br i1 %empty, label %exit, label %loop

loop:
  %i = phi i64 [ 1, %top ], [ %i.next, %pass ]
  %offset = add i64 %i, -1
  %inbounds = icmp ult i64 %offset, %len
  br i1 %inbounds, label %pass, label %oob

pass:
  %element = getelementptr inbounds i64, ptr %data, i64 %offset
  store i64 %i, ptr %element, align 8
  %done = icmp eq i64 %i, %last
  %i.next = add i64 %i, 1
  br i1 %done, label %exit, label %loop

oob:
  call void @throw_bounds_error(ptr %A, i64 %i)
  unreachable

exit:
  ret void
}

declare void @throw_bounds_error(ptr, i64) noreturn
declare i64 @llvm.smax.i64(i64, i64)
