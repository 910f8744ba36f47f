define i32 @loop_free(i32 %x) {
  ret i32 %x
}
