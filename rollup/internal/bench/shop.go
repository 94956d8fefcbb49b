// Package bench holds the benchmarks of the whole engine, and the generator of their logs.
// It uses only what any program could.
package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"rolltop/rollup/model"
)

// Shop is a shape of traffic. A user views about four skus a day, each about three times, and sku popularity has a long
// tail.
type Shop struct {
	Rows int // a day
	Skus int
	// NewShare of each day's users were never seen before.
	// The others return from all of history, the recent ones more often.
	NewShare float64
	// HotShare of all pairs are on one sku.
	HotShare float64
	IDs      IDStyle
	// Wide adds seventeen columns that no count uses.
	Wide bool
}

// IDStyle is what users' ids look like.
type IDStyle uint8

// The styles.
const (
	ShortIDs  IDStyle = iota // c0a1b2c3d4e5f6
	UUIDs                    // 36 characters
	ClientIDs                // 1234567890.1700000000, as Google Analytics has them
)

// Day returns day n of the logs, from 0.
func Day(n int) model.Day { return model.Date(2024, time.January, 1) + model.Day(n) }

// Write writes the days from first to last as one CSV file, with gzip if its name ends in .gz.
func (s Shop) Write(path string, first, last int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	var to io.WriteCloser = file
	if strings.HasSuffix(path, ".gz") {
		defer func() { _ = file.Close() }()
		to = gzip.NewWriter(file)
	}
	out := bufio.NewWriterSize(to, 1<<20)
	_, _ = out.WriteString("event_time,sku_code,user_id" + s.padding(",extra%d") + "\n")
	for n := first; n <= last; n++ {
		s.writeDay(out, n)
	}
	return errors.Join(out.Flush(), to.Close())
}

func (s Shop) padding(format string) (cells string) {
	for i := 0; s.Wide && i < 17; i++ {
		cells += fmt.Sprintf(format, i)
	}
	return cells
}

// SkuName names a sku by its rank in popularity.
func SkuName(sku int) string { return fmt.Sprint("item-", sku*2654435761%100_000_007) }

func (s Shop) writeDay(out *bufio.Writer, n int) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	users := s.Rows / 12
	fresh := int(float64(users) * s.NewShare)
	known := 4*users + n*fresh
	var pairs []string
	padding := s.padding(",value-%d")
	for i := 0; len(pairs) < s.Rows/3; i++ {
		user := known - 1 - int(float64(known)*math.Pow(random.Float64(), 3))
		if i < fresh {
			user = known + i
		}
		name := s.userName(user)
		for range 4 {
			sku := int(math.Pow(float64(s.Skus), random.Float64()))
			if random.Float64() < s.HotShare { // each with a user of its own, or they would be one pair
				sku, name = 0, s.userName(random.IntN(30*s.Rows))
			}
			pairs = append(pairs, ","+SkuName(sku)+","+name+padding+"\n")
		}
	}
	date, stamp, second := Day(n).String(), "", -1
	for row := range s.Rows {
		if now := row * 86400 / s.Rows; now != second {
			second, stamp = now, fmt.Sprintf("%s %02d:%02d:%02d", date, now/3600, now/60%60, now%60)
		}
		_, _ = out.WriteString(stamp)
		_, _ = out.WriteString(pairs[random.IntN(len(pairs))])
	}
}

func (s Shop) userName(user int) string {
	a := uint64(user+1) * 0x9e3779b97f4a7c15
	switch b := a * 0xd6e8feb86659fd93; s.IDs {
	case ClientIDs:
		return fmt.Sprintf("%d.%d", a>>33, 1_600_000_000+user)
	case UUIDs:
		return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", a>>32, a>>16&0xffff, a&0xffff, b>>48, b&(1<<48-1))
	}
	return fmt.Sprintf("c%013x", a&(1<<52-1))
}
