package logfile

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// role is what a column is used for.
type role uint8

const (
	skuRole role = iota + 1
	userRole
	partitionRole
	timeRole
	agentRole
)

func (r role) String() string { return [...]string{"", "sku", "user", "day", "time", "user agent"}[r] }

func (r role) flag() string {
	return [...]string{"", "--sku-col", "--user-col", "--day", "--time-col", ""}[r]
}

// usualNames lists each role's column names as [foldName] writes them, the most specific first.
// Names on one line are equally plausible, so a file with two of them is refused.
var usualNames = map[role][]string{
	skuRole: {
		"skucode skuid skuno skunumber sku编码 sku编号 sku代码",
		"sku itemsku productsku variantsku 商品sku",
		"itemid productid stockcode goodsid itemcode productcode goodscode itemno itemnumber productno productnumber " +
			"productkey articleid prodid asin 商品id 商品编码 商品编号 商品代码 产品id 产品编码 产品编号 物品id 宝贝id 货号",
	},
	userRole: {
		"userid visitorid fullvisitorid customeruniqueid 用户id 用户编号 用户编码 访客id 访客编号",
		"customerid custid buyerid memberid shopperid uid usercode userno customerno customernumber customercode " +
			"customerkey 客户id 客户编号 客户编码 顾客id 买家id 会员id 会员编号",
	},
	partitionRole: {"ds", "dt"},
	timeRole: {
		"eventtime eventtimestamp eventts eventdatetime visittime viewtime clicktime logtime actiontime behaviortime " +
			"occurredat visitedat viewedat 事件时间 访问时间 浏览时间 行为时间 点击时间",
		"timestamp timestamputc timestampms ts datetime invoicedate ordertime purchasetime transactiontime " +
			"unixtime epoch 时间戳 日期时间 下单时间 订单时间",
		"eventdate visitdate logdate orderdate purchasedate transactiondate 访问日期 订单日期 下单日期",
		"date day 日期",
		clockNames, // after the dates: beside one, it is only the time of day
	},
	agentRole: {"useragent httpuseragent rawuseragent csuseragent contextuseragent useragentoriginal ua"},
}

// vagueNames come after the usual ones, since a log may well use them for something else.
var vagueNames = map[role][]string{
	skuRole: {"item product goods 商品 产品", "productviewsku"},
	userRole: {
		"user visitor customer buyer member userpseudoid distinctid 用户 访客 客户 买家 会员",
		"anonymousid domainuserid cookieid",
		"customeremail buyeremail useremail",
	},
	timeRole: {"createdat createtime createdtime 创建时间"},
}

const clockNames = "time 时间"

// anonymousNames are the usual names of anonymous ids, the most specific first. A session's id is none.
var anonymousNames = strings.Fields(
	"anonymousid anonid userpseudoid domainuserid cookieid cookie deviceid clientid visitorid 访客id 访客编号")

// offerWords are in the names of lists whose products a visitor was shown, and did not visit.
var offerWords = strings.Fields("recommend related similar suggest impression promo result upsell crosssell 推荐")

// meaning is what a column's name says of it. It is zero for a name that is not usual.
type meaning struct {
	role role
	// rank is lower for the likelier of two columns. It starts as the name's line in the tables above.
	rank              int
	isVague, isNested bool
}

// These are added to a rank.
const twoPartRank, nestedRank, listedRank, givesWay = 5, 10, 20, 1000

var meanings = sync.OnceValue(func() map[string]meaning {
	byName := map[string]meaning{}
	for r, lines := range usualNames {
		for rank, names := range slices.Concat(lines, vagueNames[r]) {
			for name := range strings.FieldsSeq(names) {
				byName[name] = meaning{role: r, rank: rank, isVague: rank >= len(lines)}
			}
		}
	}
	return byName
})

// meaningOf takes a nested name by its last part, as properties.product_id, or else by its last two, as data.user.id.
// A number is no part, since sku.1 is what pandas and R call a second column named sku.
func meaningOf(name string) meaning {
	if m := meanings()[foldName(name)]; m.role != 0 || parentOf(name) == "" {
		return m
	}
	m := meanings()[foldName(lastPart(name))]
	if isPosition(lastPart(name)) {
		m = meaningOf(strings.TrimSuffix(parentOf(name), "."))
	}
	if m.role == 0 {
		m = meanings()[foldName(lastTwoParts(name))]
		m.rank += twoPartRank
	}
	isTrait := func(key string) bool { return slices.Contains(traitKeys, key) }
	if m.role == 0 || m.role != userRole && slices.ContainsFunc(strings.Split(parentOf(name), "."), isTrait) {
		return meaning{}
	}
	m.rank, m.isNested = m.rank+nestedRank, true
	return m
}

// IsAnonymousName reports whether a column has a usual name of anonymous ids.
func IsAnonymousName(name string) bool { return anonymousRank(name) >= 0 }

func anonymousRank(name string) int {
	return max(slices.Index(anonymousNames, foldName(lastPart(name))),
		slices.Index(anonymousNames, foldName(lastTwoParts(name))))
}

// foldName drops case, spacing and punctuation.
func foldName(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}

func sameName(a, b string) bool { return foldName(a) == foldName(b) }

func lastPart(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

func lastTwoParts(path string) string {
	return lastPart(strings.TrimSuffix(parentOf(path), ".")) + lastPart(path)
}

func parentOf(path string) string { return strings.TrimSuffix(path, lastPart(path)) }

// isWithin reports whether a dotted path is outer or lies below it. Every path lies below the empty one.
func isWithin(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || outer == "" || rest[0] == '.')
}
