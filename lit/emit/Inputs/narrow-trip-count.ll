target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define dso_local void @kernel(ptr noalias noundef captures(none) %0, i64 noundef %1) local_unnamed_addr {
  br label %3

3:
  %4 = phi i8 [ 0, %2 ], [ %60, %55 ]
  %5 = zext nneg i8 %4 to i64
  %6 = mul nuw nsw i64 %5, 75
  %7 = icmp ult i64 %6, %1
  br i1 %7, label %14, label %9

8:
  ret void

9:
  %10 = and i64 %6, 1
  %11 = icmp eq i64 %10, 0
  br i1 %11, label %13, label %12

12:
  tail call fastcc void @fail_odd(i64 noundef 1, i64 noundef %6, i64 noundef %1, i64 noundef 2)
  unreachable

13:
  tail call fastcc void @fail(i64 noundef 1, i64 noundef %6, i64 noundef %1, i64 noundef 2)
  unreachable

14:
  %15 = add nuw nsw i64 %6, 2
  %16 = add nuw nsw i64 %6, 76
  %17 = icmp ult i64 %16, %1
  br i1 %17, label %26, label %18

18:
  %19 = phi i64 [ %15, %14 ], [ %33, %26 ], [ %44, %36 ], [ %52, %47 ]
  %20 = phi i64 [ %16, %14 ], [ %34, %26 ], [ %45, %36 ], [ %53, %47 ]
  %21 = phi i64 [ 2, %14 ], [ 3, %26 ], [ 4, %36 ], [ 5, %47 ]
  %22 = and i64 %19, 1
  %23 = icmp eq i64 %22, 0
  br i1 %23, label %25, label %24

24:
  tail call fastcc void @fail_odd(i64 noundef 3, i64 noundef %20, i64 noundef %1, i64 noundef %21)
  unreachable

25:
  tail call fastcc void @fail(i64 noundef 3, i64 noundef %20, i64 noundef %1, i64 noundef %21)
  unreachable

26:
  %27 = getelementptr inbounds nuw float, ptr %0, i64 %6
  %28 = load float, ptr %27, align 4
  %29 = getelementptr inbounds nuw float, ptr %0, i64 %16
  %30 = load float, ptr %29, align 4
  %31 = fadd float %28, %30
  %32 = getelementptr inbounds nuw float, ptr %0, i64 %15
  store float %31, ptr %32, align 4
  %33 = add nuw nsw i64 %6, 3
  %34 = add nuw nsw i64 %6, 77
  %35 = icmp ult i64 %34, %1
  br i1 %35, label %36, label %18

36:
  %37 = getelementptr inbounds nuw float, ptr %0, i64 %6
  %38 = getelementptr inbounds nuw i8, ptr %37, i64 4
  %39 = load float, ptr %38, align 4
  %40 = getelementptr inbounds nuw float, ptr %0, i64 %34
  %41 = load float, ptr %40, align 4
  %42 = fadd float %39, %41
  %43 = getelementptr inbounds nuw float, ptr %0, i64 %33
  store float %42, ptr %43, align 4
  %44 = add nuw nsw i64 %6, 4
  %45 = add nuw nsw i64 %6, 78
  %46 = icmp ult i64 %45, %1
  br i1 %46, label %47, label %18

47:
  %48 = getelementptr inbounds nuw float, ptr %0, i64 %45
  %49 = load float, ptr %48, align 4
  %50 = fadd float %31, %49
  %51 = getelementptr inbounds nuw float, ptr %0, i64 %44
  store float %50, ptr %51, align 4
  %52 = add nuw nsw i64 %6, 5
  %53 = add nuw nsw i64 %6, 79
  %54 = icmp ult i64 %53, %1
  br i1 %54, label %55, label %18

55:
  %56 = getelementptr inbounds nuw float, ptr %0, i64 %53
  %57 = load float, ptr %56, align 4
  %58 = fadd float %42, %57
  %59 = getelementptr inbounds nuw float, ptr %0, i64 %52
  store float %58, ptr %59, align 4
  %60 = add nuw nsw i8 %4, 1
  %61 = icmp eq i8 %60, 8
  br i1 %61, label %8, label %3
}

declare hidden fastcc void @fail_odd(i64 noundef range(i64 1, 6), i64 noundef range(i64 -9730, 9727), i64 noundef, i64 noundef range(i64 -128, 128)) unnamed_addr

declare hidden fastcc void @fail(i64 noundef range(i64 -6, 6), i64 noundef range(i64 -9730, 9727), i64 noundef, i64 noundef range(i64 -128, 128)) unnamed_addr

