package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"rolltop/rollup/model"
)

const (
	customers   = 60_000
	dailyVisits = 1000
)

// product is a row of the shop's product list.
type product struct{ sku, name, category, material string }

// shop makes up the same traffic every time.
type shop struct {
	random   *rand.Rand
	products []product // the most popular first
	// rising catches on in the last two weeks, and targeted draws the bot.
	rising, targeted string
}

func newShop() *shop {
	s := &shop{random: rand.New(rand.NewPCG(2026, 30))}
	for _, shelf := range []string{
		"Kitchen kettle apron jar board spoon", "Tableware mug teapot bowl tray", "Lighting lamp candle lantern",
		"Living stool clock cushion",
		"Decor vase mirror frame", "Garden planter basket", "Stationery notebook", "Bags tote",
	} {
		category, things, _ := strings.Cut(shelf, " ")
		for thing := range strings.FieldsSeq(things) {
			for material := range strings.FieldsSeq("linen oak stone glass copper enamel cork") {
				for colour := range strings.FieldsSeq("Sage Rust Ivory Navy Ochre Slate Blush Moss") {
					s.products = append(s.products, product{
						strconv.Itoa(20_000 + 7*len(s.products)), colour + " " + material + " " + thing,
						category, material,
					})
				}
			}
		}
	}
	s.random.Shuffle(len(s.products), func(i, j int) { s.products[i], s.products[j] = s.products[j], s.products[i] })
	s.products[40] = product{"10100", "Gift card, 100", "Gifts", ""}
	s.products[400] = product{"31415", "Heated wool blanket", "Living", "wool"}
	s.targeted, s.rising = s.products[40].sku, s.products[400].sku
	return s
}

// visit is a row of the log.
type visit struct {
	second            int
	sku, user, action string
}

// day returns a day's traffic, which grows towards the last day.
func (s *shop) day(day, last model.Day) (visits []visit) {
	age := float64(last - day)
	weekly, rise := [...]float64{1.3, 0.95, 0.9, 0.92, 0.97, 1.05, 1.25}, max(0, 1-age/14)
	season := 1 - age/400 + 0.06*math.Cos(age/9)
	for range int(dailyVisits * season * weekly[day.Weekday()] * (1 + 0.03*s.random.NormFloat64())) {
		customer := int(customers * math.Pow(0.1+0.9*s.random.Float64(), 4))
		user, second := "u"+strconv.Itoa(1_000_000+1_000_003*(customer+7)%8_999_993), s.timeOfDay()
		if s.random.IntN(40) == 0 {
			user = "" // not signed in
		}
		favourites := rand.New(rand.NewPCG(uint64(customer), uint64(s.random.IntN(2))))
		for range 1 + s.random.IntN(3) {
			sku := s.popular(favourites)
			if s.random.IntN(4) == 0 {
				sku = s.popular(s.random)
			}
			if s.random.Float64() < 0.06*rise*rise {
				sku = s.rising
			}
			for range 1 + s.random.IntN(4) {
				second = min(second+s.random.IntN(90), 86399)
				visits = append(visits, visit{second, sku, user, "view"})
			}
			// Some products sell better than others.
			appeal := s.random.IntN(40) - int(sku[4]-'0')/2
			if appeal < 8 {
				visits = append(visits, visit{second, sku, user, "cart"})
			}
			if appeal < 3 {
				visits = append(visits, visit{second, sku, user, "buy"})
			}
		}
	}
	return visits
}

// popular picks from a long tail.
func (s *shop) popular(random *rand.Rand) string {
	const head = 6
	return s.products[int(head*math.Pow(float64(len(s.products)+head)/head, random.Float64()))-head].sku
}

func (s *shop) timeOfDay() int {
	peak := []float64{12.5, 20, 20.5}[s.random.IntN(3)]
	return int(math.Mod(peak+3*s.random.NormFloat64()+48, 24) * 3600)
}

// bot returns the visits of one program that takes a new cookie every few requests.
func (s *shop) bot() (visits []visit) {
	for i := range 2400 {
		visits = append(visits,
			visit{3*3600 + 3*i, s.targeted, fmt.Sprintf("c-%08x", uint32(i/3+1)*2_654_435_761), "view"})
	}
	return visits
}

// testOrders returns the rows that a faulty export has and its correction lacks.
func (s *shop) testOrders() (visits []visit) {
	for i := range 20 {
		visits = append(visits, visit{9*3600 + 60*i, s.products[i].sku, "qa-team", "buy"})
	}
	return visits
}

func asCSV(day model.Day, visits []visit) []byte {
	out, date := append(make([]byte, 0, 48*len(visits)), "event_time,sku_code,user_id,action\n"...), day.String()
	for _, v := range visits {
		out = append(out, date...)
		for i, part := range [...]int{v.second / 3600, v.second / 60 % 60, v.second % 60} {
			out = append(out, " ::"[i], '0'+byte(part/10), '0'+byte(part%10))
		}
		for _, field := range [...]string{v.sku, v.user, v.action} {
			out = append(append(out, ','), field...)
		}
		out = append(out, '\n')
	}
	return out
}

func (s *shop) productList() []byte {
	out := []byte("sku,name,category,material\n")
	for _, p := range s.products {
		out = fmt.Appendf(out, "%s,%q,%s,%s\n", p.sku, p.name, p.category, p.material)
	}
	return out
}
