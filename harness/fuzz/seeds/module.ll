; ModuleID = 'seed'
target triple = "x86_64-unknown-linux-gnu"
%pair = type { i32, ptr }
$f = comdat any
@.str = private constant [3 x i8] c"\\a\00", section ".rodata"
@table = global ptr blockaddress(@f, %end), !dbg !1

; Function Attrs: nounwind
define i32 @f(i32 %0, ptr byval(%pair) %"a b") #0 personality ptr @g {
  %2 = add nsw i32 %0, 1
  %3 = load i32, ptr %"a b", align 4, !tbaa !0
    #dbg_value(i32 %2, !1, !DIExpression(), !0)
  switch i32 %2, label %end [
    i32 1, label %4
    i32 2, label %end
  ]

4:                                                ; preds = %1
  %5 = tail call i32 @llvm.smax.i32(i32 %2, i32 %3)
  store i32 %5, ptr @.str
  invoke void @g()
          to label %end unwind label %pad

pad:
  %6 = landingpad { ptr, i32 }
          cleanup
  unreachable

end:
  %7 = phi i32 [ %2, %1 ], [ %2, %1 ], [ 0, %4 ]
  ret i32 %7
}

declare void @g()
declare i32 @llvm.smax.i32(i32, i32) #1
attributes #0 = { nounwind "a"="b" }
attributes #1 = { speculatable memory(none) }
!names = !{!0}
!0 = distinct !{!0, !1}
!1 = !{!"x", i32 1}
