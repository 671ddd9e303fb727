/* Puts the device code into the program, so that it needs no other file. */

.macro embed name, path
    .section .rodata
    .balign 16
    .global \name
\name:
    .incbin "\path"
    .byte 0
.endm

embed opencl_source, "kernels/common.cl"
#ifdef WITH_CUDA_KERNELS
embed cuda_image, "cuda.fatbin"
embed lookup_before_image, "lookup-before.fatbin"
embed lookup_after_image, "lookup-after.fatbin"
#endif

.section .note.GNU-stack, "", %progbits
