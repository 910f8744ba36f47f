; Generated from listing-12-as-printed.c by regenerate.sh.
; ModuleID = 'listing-12-as-printed.c'
source_filename = "listing-12-as-printed.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local void @listing_12_as_printed(i64 noundef %n, i64 noundef %m, i64 noundef %o, ptr noundef readonly captures(none) %A, ptr noundef readonly captures(none) %B, ptr noundef captures(none) %C, i64 noundef %n2, i64 noundef %m2, i64 noundef %o2) local_unnamed_addr #0 {
entry:
  %cmp52 = icmp sgt i64 %n2, 0
  br i1 %cmp52, label %for.cond1.preheader.lr.ph, label %for.cond.cleanup

for.cond1.preheader.lr.ph:                        ; preds = %entry
  %cmp248 = icmp sgt i64 %m2, 0
  %cmp646 = icmp sgt i64 %o2, 0
  %smax = tail call i64 @llvm.smax.i64(i64 %o, i64 0)
  br label %for.cond1.preheader

for.cond1.preheader:                              ; preds = %for.cond1.preheader.lr.ph, %for.cond.cleanup3
  %i.053 = phi i64 [ 0, %for.cond1.preheader.lr.ph ], [ %inc18, %for.cond.cleanup3 ]
  br i1 %cmp248, label %for.cond5.preheader.lr.ph, label %for.cond.cleanup3

for.cond5.preheader.lr.ph:                        ; preds = %for.cond1.preheader
  %cmp1.not.i = icmp slt i64 %i.053, %n
  %0 = mul nsw i64 %i.053, %o
  %arrayidx = getelementptr inbounds float, ptr %A, i64 %0
  %1 = mul nsw i64 %i.053, %m
  %invariant.gep50 = getelementptr float, ptr %C, i64 %1
  br label %for.cond5.preheader

for.cond.cleanup:                                 ; preds = %for.cond.cleanup3, %entry
  ret void

for.cond5.preheader:                              ; preds = %for.cond5.preheader.lr.ph, %for.cond.cleanup7
  %j.049 = phi i64 [ 0, %for.cond5.preheader.lr.ph ], [ %inc15, %for.cond.cleanup7 ]
  %invariant.gep = getelementptr float, ptr %B, i64 %j.049
  br i1 %cmp646, label %for.body8.lr.ph, label %for.cond.cleanup7

for.body8.lr.ph:                                  ; preds = %for.cond5.preheader
  %gep51 = getelementptr float, ptr %invariant.gep50, i64 %j.049
  br i1 %cmp1.not.i, label %for.body8.lr.ph.split, label %if.then2.i

for.body8.lr.ph.split:                            ; preds = %for.body8.lr.ph
  %cmp1.not.i38 = icmp slt i64 %j.049, %m
  br i1 %cmp1.not.i38, label %for.body8, label %if.then2.i39

for.cond.cleanup3:                                ; preds = %for.cond.cleanup7, %for.cond1.preheader
  %inc18 = add nuw nsw i64 %i.053, 1
  %exitcond56.not = icmp eq i64 %inc18, %n2
  br i1 %exitcond56.not, label %for.cond.cleanup, label %for.cond1.preheader, !llvm.loop !8

for.cond.cleanup7:                                ; preds = %check.exit43, %for.cond5.preheader
  %inc15 = add nuw nsw i64 %j.049, 1
  %exitcond55.not = icmp eq i64 %inc15, %m2
  br i1 %exitcond55.not, label %for.cond.cleanup3, label %for.cond5.preheader, !llvm.loop !11

for.body8:                                        ; preds = %for.body8.lr.ph.split, %check.exit43
  %k.047 = phi i64 [ %inc, %check.exit43 ], [ 0, %for.body8.lr.ph.split ]
  %exitcond.not = icmp eq i64 %k.047, %smax
  br i1 %exitcond.not, label %if.then2.i42, label %check.exit43

if.then2.i:                                       ; preds = %for.body8.lr.ph
  tail call void @out_of_bounds() #4
  unreachable

if.then2.i39:                                     ; preds = %for.body8.lr.ph.split
  tail call void @out_of_bounds() #4
  unreachable

if.then2.i42:                                     ; preds = %for.body8
  tail call void @out_of_bounds() #4
  unreachable

check.exit43:                                     ; preds = %for.body8
  %arrayidx9 = getelementptr inbounds nuw float, ptr %arrayidx, i64 %k.047
  %2 = load float, ptr %arrayidx9, align 4, !tbaa !12
  %3 = mul nsw i64 %k.047, %o
  %gep = getelementptr float, ptr %invariant.gep, i64 %3
  %4 = load float, ptr %gep, align 4, !tbaa !12
  %5 = load float, ptr %gep51, align 4, !tbaa !12
  %6 = tail call float @llvm.fmuladd.f32(float %2, float %4, float %5)
  store float %6, ptr %gep51, align 4, !tbaa !12
  %inc = add nuw nsw i64 %k.047, 1
  %exitcond54.not = icmp eq i64 %inc, %o2
  br i1 %exitcond54.not, label %for.cond.cleanup7, label %for.body8, !llvm.loop !14
}

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #1

; Function Attrs: noreturn
declare void @out_of_bounds() local_unnamed_addr #2

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #3

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64-v3" "target-features"="+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+x87,+xsave" }
attributes #1 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { noreturn "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64-v3" "target-features"="+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+x87,+xsave" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { noreturn nounwind }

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
!11 = distinct !{!11, !9, !10}
!12 = !{!13, !13, i64 0}
!13 = !{!"float", !6, i64 0}
!14 = distinct !{!14, !9, !10}
