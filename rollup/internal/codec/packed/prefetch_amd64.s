#include "textflag.h"

#define FETCH(n, size) \
	MOVL       (4*n)(DI), AX; \
	PREFETCHT0 (SI)(AX*size)

#define FETCH_GROUP(size) \
	FETCH(0, size); FETCH(1, size); FETCH(2, size); FETCH(3, size); \
	FETCH(4, size); FETCH(5, size); FETCH(6, size); FETCH(7, size)

// func PrefetchSpans(data []byte, at *PrefetchGroup, further int)
TEXT ·PrefetchSpans(SB), NOSPLIT, $0-40
	MOVQ data_base+0(FP), SI
	MOVQ at+24(FP), DI
	FETCH_GROUP(1)
	ADDQ further+32(FP), SI
	FETCH_GROUP(1)
	RET

// func PrefetchWords(data []uint64, at *PrefetchGroup)
TEXT ·PrefetchWords(SB), NOSPLIT, $0-32
	MOVQ data_base+0(FP), SI
	MOVQ at+24(FP), DI
	FETCH_GROUP(8)
	RET
