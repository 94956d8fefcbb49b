package demo

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"rolltop/rollup/civil"
)

const (
	customers   = 60_000
	dailyVisits = 2600
	risingSku   = "heated-blanket-slate"
	floodedSku  = "gift-card-100"
)

// shop makes up the same traffic every time.
type shop struct {
	random *rand.Rand
	skus   []string // the most popular first
}

func newShop() *shop {
	s := &shop{random: rand.New(rand.NewPCG(2026, 30))}
	for _, thing := range strings.Fields("mug teapot lamp candle vase throw cushion apron tray clock planter basket notebook tote kettle bowl rug mirror stool frame") {
		for _, material := range strings.Fields("linen oak stone glass copper wool enamel cork") {
			for _, colour := range strings.Fields("sage rust ivory navy ochre slate blush moss") {
				s.skus = append(s.skus, material+"-"+thing+"-"+colour)
			}
		}
	}
	s.random.Shuffle(len(s.skus), func(i, j int) { s.skus[i], s.skus[j] = s.skus[j], s.skus[i] })
	s.skus[60] = floodedSku
	return s
}

// visit is a row of the log.
type visit struct {
	second            int
	sku, user, action string
}

// day returns a day's traffic. rise, from 0 to 1, is how far the rising sku has caught on.
func (s *shop) day(day civil.Day, rise float64) (visits []visit) {
	weekly := [...]float64{1.3, 0.95, 0.9, 0.92, 0.97, 1.05, 1.25}
	for range int(dailyVisits * weekly[day.Weekday()] * (1 + 0.03*s.random.NormFloat64())) {
		customer := int(customers * math.Pow(s.random.Float64(), 2.5))
		user, second := fmt.Sprintf("u%07d", 1_000_003*customer%9_999_991), s.timeOfDay()
		if s.random.IntN(40) == 0 {
			user = "" // not signed in
		}
		favourites := rand.New(rand.NewPCG(uint64(customer), uint64(s.random.IntN(3))))
		for range 1 + s.random.IntN(3) {
			sku := s.popular(s.random)
			if s.random.IntN(2) == 0 {
				sku = s.popular(favourites)
			}
			if s.random.Float64() < 0.09*rise*rise {
				sku = risingSku
			}
			for range 1 + s.random.IntN(5) {
				second = min(second+s.random.IntN(90), 86399)
				visits = append(visits, visit{second, sku, user, "view"})
			}
			if s.random.IntN(9) == 0 {
				visits = append(visits, visit{second, sku, user, "buy"})
			}
		}
	}
	return visits
}

// popular picks from a long tail.
func (s *shop) popular(random *rand.Rand) string {
	const head = 6
	return s.skus[int(head*math.Pow(float64(len(s.skus)+head)/head, random.Float64()))-head]
}

func (s *shop) timeOfDay() int {
	peak := []float64{12.5, 20, 20.5}[s.random.IntN(3)]
	return int(math.Mod(peak+3*s.random.NormFloat64()+48, 24) * 3600)
}

// flood returns a scraper that hammers the catalogue, and throwaway accounts that hit one sku.
func (s *shop) flood() (visits []visit) {
	for i := range 24_000 {
		visits = append(visits, visit{2*3600 + i/4, s.skus[i%40], "crawler-7", "view"})
	}
	for i := range 7000 {
		visits = append(visits, visit{3*3600 + i, floodedSku, fmt.Sprintf("guest-%05d", i), "view"})
	}
	return visits
}

func asCSV(day civil.Day, visits []visit) []byte {
	slices.SortStableFunc(visits, func(a, b visit) int { return a.second - b.second })
	out, date := bytes.NewBufferString("event_time,sku_code,user_id,action\n"), day.String()
	for _, v := range visits {
		clock := time.Unix(int64(v.second), 0).UTC().Format(time.TimeOnly)
		out.WriteString(date + " " + clock + "," + v.sku + "," + v.user + "," + v.action + "\n")
	}
	return out.Bytes()
}
