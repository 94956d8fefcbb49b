#include "go_asm.h"
#include "textflag.h"

// In pack and unpack, SI and R8 are the bytes and their end, DI and R9 the values and their end.

// FRAME_FITS goes to done unless a whole frame is left on both sides.
#define FRAME_FITS \
	LEAQ const_vectorFrameRoom(SI), AX; \
	CMPQ AX, R8; \
	JHI  done; \
	LEAQ (4*const_frameValues)(DI), AX; \
	CMPQ AX, R9; \
	JHI  done

// RECIPE points BX at the recipe for the width in CX, and sets DX to half of that width.
#define RECIPE \
	CMPQ   CX, $const_widest; \
	JHI    done; \
	IMUL3Q $recipe__size, CX, BX; \
	ADDQ   R10, BX; \
	MOVQ   CX, DX; \
	SHRQ   $1, DX

#define PACK8(values) \
	VPSRLQ       $32, values, Y4; \
	VPBLENDD     $0x55, values, Y12, Y5; \
	VPSLLVQ      Y8, Y4, Y4; \
	VPOR         Y4, Y5, Y4; \
	VPSRLVQ      Y10, Y4, Y6; \
	VPSLLVQ      Y9, Y4, Y4; \
	VPSRLDQ      $8, Y4, Y5; \
	VPOR         Y5, Y4, Y4; \
	VPBLENDD     $0xcc, Y6, Y4, Y4; \
	VEXTRACTI128 $1, Y4, X5; \
	VPSHUFB      X11, X4, X6; \
	VPOR         X6, X5, X5; \
	VMOVDQU      X4, (SI); \
	VMOVDQU      X5, (SI)(DX*1); \
	ADDQ         CX, SI

// func pack(out []byte, values []uint32) (bytes, done int)
TEXT ·pack(SB), NOSPLIT, $0-64
	MOVQ  out_base+0(FP), SI
	MOVQ  out_len+8(FP), R8
	ADDQ  SI, R8
	MOVQ  values_base+24(FP), DI
	MOVQ  values_len+32(FP), R9
	LEAQ  (DI)(R9*4), R9
	LEAQ  ·recipes(SB), R10
	VPXOR Y12, Y12, Y12

frame:
	FRAME_FITS
	VMOVDQU (DI), Y0
	VMOVDQU 32(DI), Y1
	VMOVDQU 64(DI), Y2
	VMOVDQU 96(DI), Y3

	// The width is that of all the values' bits together.
	VPOR         Y0, Y1, Y4
	VPOR         Y2, Y3, Y5
	VPOR         Y4, Y5, Y4
	VEXTRACTI128 $1, Y4, X5
	VPOR         X5, X4, X4
	VPSHUFD      $0x4e, X4, X5
	VPOR         X5, X4, X4
	VPSHUFD      $0xb1, X4, X5
	VPOR         X5, X4, X4
	VMOVD        X4, CX
	LEAQ         1(CX)(CX*1), CX
	BSRQ         CX, CX
	RECIPE

	MOVB    CX, (SI)
	INCQ    SI
	VMOVDQU recipe_widths(BX), Y8
	VMOVDQU recipe_up(BX), Y9
	VMOVDQU recipe_over(BX), Y10
	VMOVDQU recipe_shared(BX), X11
	PACK8(Y0)
	PACK8(Y1)
	PACK8(Y2)
	PACK8(Y3)
	ADDQ    $(4*const_frameValues), DI
	JMP     frame

done:
	SUBQ out_base+0(FP), SI
	SUBQ values_base+24(FP), DI
	SHRQ $2, DI
	MOVQ SI, bytes+48(FP)
	MOVQ DI, done+56(FP)
	VZEROUPPER
	RET

#define UNPACK8(n) \
	VMOVDQU     (SI), X0; \
	VINSERTI128 $1, (SI)(DX*1), Y0, Y0; \
	VPSHUFB     Y8, Y0, Y0; \
	VPSRLVD     Y9, Y0, Y0; \
	VPAND       Y10, Y0, Y0; \
	VMOVDQU     Y0, (32*n)(DI); \
	ADDQ        CX, SI

// func unpack(out []uint32, in []byte) (bytes, done int)
TEXT ·unpack(SB), NOSPLIT, $0-64
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R9
	LEAQ (DI)(R9*4), R9
	MOVQ in_base+24(FP), SI
	MOVQ in_len+32(FP), R8
	ADDQ SI, R8
	LEAQ ·recipes(SB), R10

frame:
	FRAME_FITS
	MOVBQZX (SI), CX
	RECIPE
	INCQ    SI
	VMOVDQU recipe_gather(BX), Y8
	VMOVDQU recipe_down(BX), Y9
	VMOVDQU recipe_masks(BX), Y10
	UNPACK8(0)
	UNPACK8(1)
	UNPACK8(2)
	UNPACK8(3)
	ADDQ    $(4*const_frameValues), DI
	JMP     frame

done:
	SUBQ in_base+24(FP), SI
	SUBQ out_base+0(FP), DI
	SHRQ $2, DI
	MOVQ SI, bytes+48(FP)
	MOVQ DI, done+56(FP)
	VZEROUPPER
	RET

// ADD_EARLIER adds the earlier sums in Y2 to those in Y0 that no restart in Y1 cuts off from them.
#define ADD_EARLIER \
	VPANDN Y2, Y1, Y2; \
	VPADDD Y2, Y0, Y0

// func runningSums(values []uint32, restarts []int8) (done int)
TEXT ·runningSums(SB), NOSPLIT, $0-56
	MOVQ     values_base+0(FP), DI
	MOVQ     values_len+8(FP), CX
	MOVQ     restarts_base+24(FP), SI
	ANDQ     $-8, CX
	MOVQ     CX, done+48(FP)
	JZ       done
	VPXOR    Y4, Y4, Y4                // the last sum so far, in every lane
	VPCMPEQD Y5, Y5, Y5                // the number of the last lane, in its low bits
	XORQ     AX, AX

eight:
	VMOVDQU   (DI)(AX*4), Y0
	VPMOVSXBD (SI)(AX*1), Y1

	// Each step doubles how far back the sums and the restarts reach.
	VPSLLDQ    $4, Y0, Y2
	VPSLLDQ    $4, Y1, Y3
	ADD_EARLIER
	VPOR       Y3, Y1, Y1
	VPSLLDQ    $8, Y0, Y2
	VPSLLDQ    $8, Y1, Y3
	ADD_EARLIER
	VPOR       Y3, Y1, Y1
	VPSHUFD    $0xff, Y0, Y2
	VPSHUFD    $0xff, Y1, Y3
	VPERM2I128 $0x08, Y2, Y2, Y2
	VPERM2I128 $0x08, Y3, Y3, Y3
	ADD_EARLIER
	VPOR       Y3, Y1, Y1
	VMOVDQA    Y4, Y2
	ADD_EARLIER

	VMOVDQU Y0, (DI)(AX*4)
	VPERMD  Y0, Y5, Y4
	ADDQ    $8, AX
	CMPQ    AX, CX
	JLT     eight
	VZEROUPPER

done:
	RET

// func countBelow(values []uint32, limit uint32) (count, done int)
TEXT ·countBelow(SB), NOSPLIT, $0-48
	MOVQ         values_base+0(FP), SI
	MOVQ         values_len+8(FP), CX
	MOVL         limit+24(FP), AX
	VMOVD        AX, X1
	VPBROADCASTD X1, Y1
	VPXOR        Y0, Y0, Y0
	ANDQ         $-8, CX
	MOVQ         CX, done+40(FP)
	JZ           total

eight:
	VPCMPGTD (SI), Y1, Y2
	VPSUBD   Y2, Y0, Y0
	ADDQ     $32, SI
	SUBQ     $8, CX
	JNZ      eight

total:
	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPHADDD      X0, X0, X0
	VPHADDD      X0, X0, X0
	VMOVD        X0, AX
	MOVQ         AX, count+32(FP)
	VZEROUPPER
	RET

// func split(ids, members, values, found, others []uint32) (done, foundCount int)
TEXT ·split(SB), NOSPLIT, $0-136
	MOVQ ids_base+0(FP), SI
	MOVQ members_base+24(FP), DI
	MOVQ members_len+32(FP), R8
	DECQ R8                      // the last member
	MOVQ members_cap+40(FP), R9
	SUBQ $32, R9                 // the last place where a stride may start
	MOVQ values_base+48(FP), R10
	MOVQ found_base+72(FP), R11
	MOVQ others_base+96(FP), R12
	XORQ AX, AX                  // ids done
	XORQ BX, BX                  // ids found
	XORQ CX, CX                  // where the stride starts
	MOVQ $0x0703060205010400, DX // undoes the order that packing leaves
	VMOVQ     DX, X5
	VPMOVZXBD X5, Y5

next:
	CMPQ AX, ids_len+8(FP)
	JGE  done
	MOVL (SI)(AX*4), R13

stride:
	LEAQ 31(CX), DX
	CMPQ DX, R8
	JGE  compare
	CMPL (DI)(DX*4), R13
	JCC  compare
	ADDQ $32, CX
	JMP  stride

compare:
	CMPQ         CX, R9
	JGT          done
	VPBROADCASTD (SI)(AX*4), Y0
	VPCMPEQD     (DI)(CX*4), Y0, Y1
	VPCMPEQD     32(DI)(CX*4), Y0, Y2
	VPCMPEQD     64(DI)(CX*4), Y0, Y3
	VPCMPEQD     96(DI)(CX*4), Y0, Y4
	VPACKSSDW    Y2, Y1, Y1
	VPACKSSDW    Y4, Y3, Y3
	VPACKSSWB    Y3, Y1, Y1
	VPERMD       Y1, Y5, Y1
	VPMOVMSKB    Y1, DX

	// The first match is the place to look, but none lies beyond the stride or the last member.
	ORL     $-0x80000000, DX
	BSFL    DX, DX
	ADDQ    CX, DX
	CMPQ    DX, R8
	CMOVQGT R8, DX

	// Both lists are written, and only one of them moves on.
	MOVL  (R10)(DX*4), R14
	MOVL  R14, (R11)(BX*4)
	MOVQ  AX, R14
	SUBQ  BX, R14
	MOVL  R13, (R12)(R14*4)
	XORL  (DI)(DX*4), R13
	CMPL  R13, $1
	ADCQ  $0, BX
	INCQ  AX
	JMP   next

done:
	MOVQ AX, done+120(FP)
	MOVQ BX, foundCount+128(FP)
	VZEROUPPER
	RET

// ADD_BIT sets in Y2 the bit that five bits of each key name.
#define ADD_BIT(shift) \
	VPSRLD  $shift, Y0, Y1; \
	VPAND   Y9, Y1, Y1; \
	VPSLLVD Y1, Y10, Y1; \
	VPOR    Y1, Y2, Y2

// func sift(filter []uint32, keys, passed []byte) (done int)
TEXT ·sift(SB), NOSPLIT, $0-80
	MOVQ         filter_base+0(FP), BX
	MOVQ         filter_len+8(FP), AX
	MOVQ         keys_base+24(FP), SI
	MOVQ         passed_base+48(FP), DI
	MOVQ         passed_len+56(FP), CX
	LEAQ         (CX*8), DX
	MOVQ         DX, done+72(FP)
	TESTQ        CX, CX
	JZ           done
	DECQ         AX
	VMOVD        AX, X8
	VPBROADCASTD X8, Y8
	VPCMPEQD     Y11, Y11, Y11
	VPSRLD       $27, Y11, Y9  // 31
	VPSRLD       $31, Y11, Y10 // 1

eight:
	VMOVDQU    (SI), Y0
	VPAND      Y8, Y0, Y3
	VMOVDQA    Y11, Y4
	VPXOR      Y5, Y5, Y5
	VPGATHERDD Y4, (BX)(Y3*4), Y5
	VPXOR      Y2, Y2, Y2
	ADD_BIT(27)
	ADD_BIT(22)
	ADD_BIT(17)
	VPAND      Y2, Y5, Y5
	VPCMPEQD   Y2, Y5, Y5
	VMOVMSKPS  Y5, AX
	MOVB       AX, (DI)
	ADDQ       $32, SI
	INCQ       DI
	DECQ       CX
	JNZ        eight
	VZEROUPPER

done:
	RET
