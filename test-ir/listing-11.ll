; Generated from listing-11.c by regenerate.sh.
; ModuleID = 'listing-11.c'
source_filename = "listing-11.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local void @listing_11(ptr noundef writeonly captures(none) %A, i64 noundef %n, i64 noundef %m, i64 noundef %x) local_unnamed_addr #0 {
entry:
  %cmp.not13 = icmp slt i64 %x, 1
  br i1 %cmp.not13, label %for.cond.cleanup, label %for.body.lr.ph

for.body.lr.ph:                                   ; preds = %entry
  %mul4 = mul nsw i64 %m, %n
  br label %for.body

for.cond.cleanup:                                 ; preds = %if.end, %entry
  ret void

for.body:                                         ; preds = %for.body.lr.ph, %if.end
  %i.014 = phi i64 [ 1, %for.body.lr.ph ], [ %inc, %if.end ]
  %sub = add nsw i64 %i.014, -1
  %mul = mul nsw i64 %sub, %m
  %mul1 = shl nuw nsw i64 %i.014, 1
  %sub2 = add nsw i64 %mul1, -1
  %add = add nsw i64 %sub2, %mul
  %cmp3 = icmp sgt i64 %add, -1
  %cmp5.not = icmp slt i64 %add, %mul4
  %or.cond = select i1 %cmp3, i1 %cmp5.not, i1 false
  br i1 %or.cond, label %if.end, label %if.then

if.then:                                          ; preds = %for.body
  tail call void @out_of_bounds() #2
  unreachable

if.end:                                           ; preds = %for.body
  %conv = trunc i64 %i.014 to i32
  %arrayidx = getelementptr inbounds nuw i32, ptr %A, i64 %add
  store i32 %conv, ptr %arrayidx, align 4, !tbaa !4
  %inc = add nuw i64 %i.014, 1
  %exitcond.not = icmp eq i64 %i.014, %x
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body, !llvm.loop !8
}

; Function Attrs: noreturn
declare void @out_of_bounds() local_unnamed_addr #1

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64-v3" "target-features"="+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+x87,+xsave" }
attributes #1 = { noreturn "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64-v3" "target-features"="+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+x87,+xsave" }
attributes #2 = { noreturn nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = distinct !{!8, !9, !10}
!9 = !{!"llvm.loop.mustprogress"}
!10 = !{!"llvm.loop.unroll.disable"}
