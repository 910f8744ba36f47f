; Generated from listing-3.c by regenerate.sh.
; ModuleID = 'listing-3.c'
source_filename = "listing-3.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Function Attrs: nofree norecurse nosync nounwind memory(argmem: readwrite) uwtable
define dso_local void @listing_3(i64 noundef %n, i64 noundef %m, ptr noundef captures(none) %A) local_unnamed_addr #0 {
entry:
  %cmp.not27 = icmp slt i64 %n, 1
  br i1 %cmp.not27, label %for.cond.cleanup, label %for.cond1.preheader.preheader

for.cond1.preheader.preheader:                    ; preds = %entry
  %0 = add nuw i64 %n, 3
  %1 = shl i64 %m, 3
  %2 = shl i64 %m, 3
  %3 = getelementptr i8, ptr %A, i64 %1
  br label %for.cond1.preheader

for.cond1.preheader:                              ; preds = %for.cond1.preheader.preheader, %for.cond.cleanup3
  %indvar = phi i64 [ 0, %for.cond1.preheader.preheader ], [ %indvar.next, %for.cond.cleanup3 ]
  %indvars.iv = phi i64 [ 4, %for.cond1.preheader.preheader ], [ %indvars.iv.next, %for.cond.cleanup3 ]
  %i.028 = phi i64 [ 1, %for.cond1.preheader.preheader ], [ %inc13, %for.cond.cleanup3 ]
  %4 = mul i64 %2, %indvar
  %scevgep = getelementptr i8, ptr %3, i64 %4
  %sub = add nsw i64 %i.028, -1
  %5 = mul nsw i64 %sub, %m
  %arrayidx = getelementptr inbounds double, ptr %A, i64 %5
  %6 = mul nsw i64 %i.028, %m
  %arrayidx6 = getelementptr inbounds double, ptr %A, i64 %6
  %load_initial = load double, ptr %scevgep, align 8
  br label %for.body4

for.cond.cleanup:                                 ; preds = %for.cond.cleanup3, %entry
  ret void

for.cond.cleanup3:                                ; preds = %for.body4
  %inc13 = add nuw nsw i64 %i.028, 1
  %indvars.iv.next = add nuw i64 %indvars.iv, 1
  %exitcond29.not = icmp eq i64 %indvars.iv, %0
  %indvar.next = add i64 %indvar, 1
  br i1 %exitcond29.not, label %for.cond.cleanup, label %for.cond1.preheader, !llvm.loop !8

for.body4:                                        ; preds = %for.cond1.preheader, %for.body4
  %store_forwarded = phi double [ %load_initial, %for.cond1.preheader ], [ %add9, %for.body4 ]
  %j.026 = phi i64 [ 1, %for.cond1.preheader ], [ %inc, %for.body4 ]
  %arrayidx5 = getelementptr inbounds nuw double, ptr %arrayidx, i64 %j.026
  %7 = load double, ptr %arrayidx5, align 8, !tbaa !11
  %8 = getelementptr double, ptr %arrayidx6, i64 %j.026
  %add9 = fadd double %7, %store_forwarded
  store double %add9, ptr %8, align 8, !tbaa !11
  %inc = add nuw i64 %j.026, 1
  %exitcond.not = icmp eq i64 %inc, %indvars.iv
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4, !llvm.loop !13
}

attributes #0 = { nofree norecurse nosync nounwind memory(argmem: readwrite) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64-v3" "target-features"="+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+x87,+xsave" }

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
!11 = !{!12, !12, i64 0}
!12 = !{!"double", !6, i64 0}
!13 = distinct !{!13, !9, !10}
