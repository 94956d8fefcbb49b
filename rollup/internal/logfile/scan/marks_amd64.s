#include "textflag.h"

// SPREAD fills a vector with the byte in AX.
#define SPREAD(vector) \
	IMULL  $0x01010101, AX; \
	MOVD   AX, vector; \
	PSHUFD $0, vector, vector

// MARK16 compares sixteen bytes of text with X0, X1 and X2, and stores their sixteen bits.
#define MARK16(n) \
	MOVOU    (16*n)(SI), X3; \
	MOVO     X3, X4; \
	MOVO     X3, X5; \
	PCMPEQB  X0, X3; \
	PCMPEQB  X1, X4; \
	PCMPEQB  X2, X5; \
	POR      X4, X3; \
	POR      X5, X3; \
	PMOVMSKB X3, AX; \
	MOVW     AX, (2*n)(DI)

// func markBlocks(m marks, text []byte, delimiter byte)
TEXT ·markBlocks(SB), NOSPLIT, $0-49
	MOVQ    m_base+0(FP), DI
	MOVQ    text_base+24(FP), SI
	MOVQ    text_len+32(FP), CX
	MOVBLZX delimiter+48(FP), AX
	SPREAD(X0)
	MOVL    $0x22, AX // quote
	SPREAD(X1)
	MOVL    $0x0a, AX // line end
	SPREAD(X2)
	SHRQ    $6, CX
	JZ      done

block:
	MARK16(0)
	MARK16(1)
	MARK16(2)
	MARK16(3)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block

done:
	RET
