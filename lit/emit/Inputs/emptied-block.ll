target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%0 = type { ptr, i64 }

define void @kernel(i32 noundef %0, ptr noalias noundef captures(none) %1, i64 noundef %2, ptr noalias noundef readonly captures(none) %3, i64 noundef %4, i64 %5, ptr noalias noundef readonly captures(none) %6, i64 noundef %7, i64 %8, ptr noalias noundef readonly captures(none) %9, i64 noundef %10, i64 %11, ptr noalias noundef readonly captures(none) %12, i64 noundef %13, i64 %14) local_unnamed_addr {
  %16 = icmp eq i32 %0, 0
  br i1 %16, label %131, label %17

17:
  %18 = call i64 @llvm.umax.i64(i64 %10, i64 1)
  %19 = call i64 @llvm.umax.i64(i64 %13, i64 1)
  %20 = zext i32 %0 to i64
  %21 = zext i32 %0 to i64
  %22 = zext i32 %0 to i64
  br label %23

23:
  %24 = phi i64 [ 1, %17 ], [ %57, %56 ]
  %25 = getelementptr inbounds nuw %0, ptr %9, i64 %24
  %26 = getelementptr inbounds nuw %0, ptr %12, i64 %24
  %27 = getelementptr inbounds nuw i8, ptr %26, i64 8
  %28 = icmp ugt i64 %2, %24
  %29 = getelementptr inbounds nuw i8, ptr %1, i64 %24
  %30 = icmp ugt i64 %7, %24
  %31 = getelementptr inbounds nuw %0, ptr %6, i64 %24
  %32 = getelementptr inbounds nuw i8, ptr %31, i64 8
  %33 = icmp eq i64 %24, %18
  br i1 %33, label %126, label %34

34:
  %35 = getelementptr inbounds nuw i8, ptr %25, i64 8
  %36 = load i64, ptr %35, align 8
  %37 = icmp eq i64 %24, %19
  br i1 %37, label %123, label %38

38:
  br i1 %28, label %59, label %39

39:
  %40 = phi i64 [ %54, %53 ], [ 0, %38 ]
  %41 = icmp eq i64 %40, %36
  br i1 %41, label %126, label %42

42:
  %43 = load i64, ptr %27, align 8
  %44 = icmp ugt i64 %43, %40
  br i1 %44, label %45, label %126

45:
  %46 = load ptr, ptr %25, align 8
  %47 = getelementptr inbounds nuw i32, ptr %46, i64 %40
  %48 = load i32, ptr %47, align 4
  %49 = load ptr, ptr %26, align 8
  %50 = getelementptr inbounds nuw i32, ptr %49, i64 %40
  %51 = load i32, ptr %50, align 4
  %52 = icmp slt i32 %48, %51
  br i1 %52, label %53, label %126

53:
  %54 = add nuw nsw i64 %40, 1
  %55 = icmp eq i64 %54, %20
  br i1 %55, label %56, label %39

56:
  %57 = add nuw nsw i64 %24, 1
  %58 = icmp eq i64 %57, 18
  br i1 %58, label %131, label %23

59:
  br i1 %30, label %77, label %60

60:
  %61 = phi i64 [ %75, %74 ], [ 0, %59 ]
  %62 = icmp eq i64 %61, %36
  br i1 %62, label %126, label %63

63:
  %64 = load i64, ptr %27, align 8
  %65 = icmp ugt i64 %64, %61
  br i1 %65, label %66, label %126

66:
  %67 = load ptr, ptr %25, align 8
  %68 = getelementptr inbounds nuw i32, ptr %67, i64 %61
  %69 = load i32, ptr %68, align 4
  %70 = load ptr, ptr %26, align 8
  %71 = getelementptr inbounds nuw i32, ptr %70, i64 %61
  %72 = load i32, ptr %71, align 4
  %73 = icmp slt i32 %69, %72
  br i1 %73, label %74, label %114

74:
  %75 = add nuw nsw i64 %61, 1
  %76 = icmp eq i64 %75, %21
  br i1 %76, label %56, label %60

77:
  %78 = phi i64 [ %112, %111 ], [ 0, %59 ]
  %79 = icmp eq i64 %78, %36
  br i1 %79, label %126, label %80

80:
  %81 = load i64, ptr %27, align 8
  %82 = icmp ugt i64 %81, %78
  br i1 %82, label %83, label %126

83:
  %84 = load ptr, ptr %25, align 8
  %85 = getelementptr inbounds nuw i32, ptr %84, i64 %78
  %86 = load i32, ptr %85, align 4
  %87 = load ptr, ptr %26, align 8
  %88 = getelementptr inbounds nuw i32, ptr %87, i64 %78
  %89 = load i32, ptr %88, align 4
  %90 = icmp slt i32 %86, %89
  br i1 %90, label %111, label %91

91:
  %92 = load i8, ptr %29, align 1
  %93 = icmp ugt i64 %4, %78
  br i1 %93, label %94, label %126

94:
  %95 = getelementptr inbounds nuw %0, ptr %3, i64 %78
  %96 = getelementptr inbounds nuw i8, ptr %95, i64 8
  %97 = load i64, ptr %96, align 8
  %98 = icmp ugt i64 %97, %24
  br i1 %98, label %99, label %126

99:
  %100 = load i64, ptr %32, align 8
  %101 = icmp ugt i64 %100, %78
  br i1 %101, label %102, label %126

102:
  %103 = load ptr, ptr %95, align 8
  %104 = getelementptr inbounds nuw i8, ptr %103, i64 %24
  %105 = load i8, ptr %104, align 1
  %106 = load ptr, ptr %31, align 8
  %107 = getelementptr inbounds nuw i8, ptr %106, i64 %78
  %108 = load i8, ptr %107, align 1
  %109 = mul i8 %108, %105
  %110 = sub i8 %92, %109
  store i8 %110, ptr %29, align 1
  br label %111

111:
  %112 = add nuw nsw i64 %78, 1
  %113 = icmp eq i64 %112, %22
  br i1 %113, label %56, label %77

114:
  %115 = icmp ugt i64 %4, %61
  br i1 %115, label %116, label %126

116:
  %117 = getelementptr inbounds nuw %0, ptr %3, i64 %61
  %118 = getelementptr inbounds nuw i8, ptr %117, i64 8
  %119 = load i64, ptr %118, align 8
  %120 = icmp ugt i64 %119, %24
  %121 = select i1 %120, i64 12, i64 10
  %122 = select i1 %120, i64 %7, i64 %119
  br label %126

123:
  %124 = icmp eq i64 %36, 0
  br i1 %124, label %126, label %125

125:
  br label %126

126:
  %127 = phi i64 [ 2, %39 ], [ 4, %125 ], [ 9, %114 ], [ %121, %116 ], [ 2, %60 ], [ 2, %123 ], [ 13, %99 ], [ 10, %94 ], [ 9, %91 ], [ 5, %80 ], [ 2, %77 ], [ 5, %63 ], [ 7, %45 ], [ 5, %42 ], [ 1, %23 ]
  %128 = phi i64 [ %36, %39 ], [ %19, %125 ], [ %61, %114 ], [ %24, %116 ], [ %36, %60 ], [ 0, %123 ], [ %78, %99 ], [ %24, %94 ], [ %78, %91 ], [ %78, %80 ], [ %36, %77 ], [ %61, %63 ], [ %24, %45 ], [ %40, %42 ], [ %18, %23 ]
  %129 = phi i64 [ %36, %39 ], [ %13, %125 ], [ %4, %114 ], [ %122, %116 ], [ %36, %60 ], [ 0, %123 ], [ %100, %99 ], [ %97, %94 ], [ %4, %91 ], [ %81, %80 ], [ %36, %77 ], [ %64, %63 ], [ %2, %45 ], [ %43, %42 ], [ %10, %23 ]
  %130 = phi i64 [ %36, %39 ], [ 0, %125 ], [ %61, %114 ], [ %61, %116 ], [ %36, %60 ], [ 0, %123 ], [ %78, %99 ], [ %78, %94 ], [ %78, %91 ], [ %78, %80 ], [ %36, %77 ], [ %61, %63 ], [ %40, %45 ], [ %40, %42 ], [ 0, %23 ]
  tail call fastcc void @fail(i64 noundef %127, i64 noundef %128, i64 noundef %129, i64 noundef %130)
  unreachable

131:
  ret void
}

declare hidden fastcc void @fail(i64 noundef, i64 noundef, i64 noundef, i64 noundef) unnamed_addr

declare i64 @llvm.umax.i64(i64, i64)

