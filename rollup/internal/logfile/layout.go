package logfile

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// layout says which columns are read.
type layout struct {
	among     *Columns
	sku, user *Column
	// secondSku serves the records that have nothing in the sku's column.
	secondSku *Column
	day       *Column // gives the day, and the hour if it has one; nil when fixedDay does
	hour      *Column // gives the hour otherwise
	// extras are the other columns that bear on a row, or all that a table wants.
	// Those of anonymous ids come first, and then the filters, the dimensions and the rivals.
	extras                                  []extra
	firstFilter, firstDimension, firstRival int
	dimensions                              []string
	// choices are those whose rivals are weighed.
	choices map[role]choice

	fixedDay model.Day
	// folderDay is the day of the rows whose time is only a time of day.
	folderDay model.Day
	// dayIsPartition means that the day comes from a folder or a ds column, which a row's own time may contradict.
	dayIsPartition bool
	// hasAnonymous means that the first extra holds anonymous ids. onlyAnonymous means that there is no user's column.
	hasAnonymous, onlyAnonymous bool
	// hasAlias means that the next two are the producer's alias and identified.
	hasAlias, userMayBeDevice bool
}

// extra is a column that is read beside the ids and the time. At most one of filter, drops and rival is set.
type extra struct {
	// column is nil if a folder gives every row the same value.
	column *Column
	folder []byte
	// needed means that a row is bad if its value cannot be read.
	needed bool

	filter *model.ColumnFilter
	// drops picks the values whose rows do not count.
	drops func(value []byte) bool
	// rival is set if the column could have had the role that it contests.
	rival    model.Rival
	contests role
	// isUnread means that it cannot be read beside the rows, and so may have a value for any of them.
	isUnread bool
}

// The slots of a layout's columns. Those of its extras follow.
const (
	skuSlot = iota
	secondSkuSlot
	userSlot
	daySlot
	hourSlot
	firstExtraSlot
)

// slots lists the layout's columns, with nil for those that it lacks.
func (l *layout) slots() []*Column {
	extras := lists.Map(l.extras, func(e extra) *Column { return e.column })
	return append([]*Column{l.sku, l.secondSku, l.user, l.day, l.hour}, extras...)
}

// isNeeded reports whether a row is bad if the slot's value cannot be read.
func (l *layout) isNeeded(slot int) bool {
	i := slot - firstExtraSlot
	return slot < hourSlot || i >= 0 && i < len(l.extras) && l.extras[i].needed
}

// counted lists the columns that a row is made from.
func (l *layout) counted() (columns []*Column) {
	for slot, column := range l.slots() {
		if column != nil && (slot == hourSlot || l.isNeeded(slot)) {
			columns = append(columns, column)
		}
	}
	return columns
}

// positionsOf lists the file's own columns that some lie in, each once.
func positionsOf(columns []*Column) []int {
	return lists.Filter(lists.SortedSet(lists.Map(columns, positionOf)), func(i int) bool { return i != absent })
}

// looksInside reports whether some cell is read as JSON.
func (l *layout) looksInside() bool {
	return slices.ContainsFunc(l.slots(), func(column *Column) bool { return column != nil && column.isInner })
}

// checkSeen refuses a file in which no record had a path that a flag names. One of a sku's two is enough.
// A reading that stopped early has not seen all records, but it is a missing day that makes them bad.
func (l *layout) checkSeen(stoppedEarly bool) error {
	isUnseen := func(column *Column) bool { return column.flag != "" && !column.seen.Load() }
	hasEitherSku := l.secondSku != nil && (!isUnseen(l.sku) || !isUnseen(l.secondSku))
	var missing []error
	for _, column := range l.among.assumed {
		isSpare := column == l.hour || hasEitherSku && (column == l.sku || column == l.secondSku)
		if isUnseen(column) && slices.Contains(l.slots(), column) && !isSpare && (column == l.day || !stoppedEarly) {
			what := fmt.Sprintf("field %q for %s", column.Name, column.flag)
			missing = append(missing, &missingColumns{among: l.among, lacks: []string{what}})
		}
	}
	return allAtOnce(missing...)
}

// checkHeading fails for columns that lack those which any file of this reading must have.
func (r *reading) checkHeading(h heading) error {
	c, err := r.recognise(h)
	if err == nil && r.table != nil {
		_, err = r.table.choose(c)
	} else if err == nil {
		_, _, err = c.chooseIDs()
	}
	return err
}

// chooseLayout settles the reading's columns and where its days come from.
func (r *reading) chooseLayout(h heading) error {
	c, err := r.recognise(h)
	if r.layout = (layout{among: c}); err != nil {
		return err
	}
	if r.table == nil {
		return r.layOutLog(c)
	}
	picked, err := r.table.choose(c)
	r.layout.sku = cmp.Or(picked...)
	r.layout.extras = lists.Map(picked, func(column *Column) extra { return extra{column: column, needed: true} })
	return err
}

func (r *reading) layOutLog(c *Columns) error {
	sku, user, err := c.chooseIDs()
	if err != nil && !isMissing(err) {
		return err
	}
	l, p := &r.layout, c.producer
	l.sku, l.secondSku, l.user = sku.column, sku.second, user.column
	if l.hasAnonymous = c.anonymous != nil; l.hasAnonymous {
		l.extras, l.onlyAnonymous = []extra{{column: c.anonymous, needed: true}}, l.user == c.anonymous
		if l.hasAlias, l.userMayBeDevice = p.alias != "", p.userMayBeDevice; l.hasAlias {
			l.extras = append(l.extras,
				extra{column: c.producersColumn(p.alias)}, extra{column: c.producersColumn(p.identified)})
		}
		r.report.GuessedAnonymous = r.opts.AnonColumn == nil && p.anonymous == ""
	}
	l.firstFilter = len(l.extras)
	filterErr := r.addFilter(c)
	time, dayErr := r.chooseDay(c)
	if err := allAtOnce(err, filterErr, dayErr); err != nil {
		return err
	}
	r.inputZone, _ = model.LoadZone(cmp.Or(r.opts.Input.Zone, p.zone)) // nil if there is none
	found := model.Reading{
		Producer: c.producerName(), Sku: sku.String(), Anonymous: nameOf(c.anonymous), Time: time.String(),
		Day: r.report.DaySource,
	}
	if !l.onlyAnonymous {
		found.User = user.String()
	}
	if strings.HasPrefix(found.Day, "folder ") {
		found.Day = "folder"
	}
	for _, column := range c.Shown {
		if column.role != 0 {
			found.Usual = append(found.Usual, column.Name)
		}
	}
	found.Event, found.Agent = r.addDrops(c)
	l.firstDimension = len(l.extras)
	r.addDimensions(c)
	l.firstRival, found.Dimensions = len(l.extras), l.dimensions
	if l.choices = (map[role]choice{skuRole: sku, userRole: user}); l.day == time.column && l.day != nil {
		l.choices[timeRole] = time
	}
	if c.sparse && l.dayIsPartition && l.hour == nil && time.guessed {
		l.hour = openColumn(timeRole, 0)
	}
	r.addRivals(c)
	// In an archive, each part follows those before it.
	r.report.Reading, r.opts.Settled = r.report.Reading.FilledFrom(found), r.opts.Settled.FilledFrom(found)
	return nil
}

func (r *reading) addFilter(c *Columns) error {
	failures := make([]error, len(r.opts.Where))
	for i, condition := range r.opts.Where {
		e := extra{needed: true, filter: &r.opts.Where[i], folder: valueOf(r.folderFor(c, condition.Name))}
		if e.folder == nil {
			e.column, failures[i] = c.reach(condition.Name, "config --where")
		}
		r.layout.extras = append(r.layout.extras, e)
	}
	return allAtOnce(failures...)
}

// addDrops leaves out the producer's rows that are no visits, and those of bots. It names the columns that tell.
// A filter on such a column takes the rule's place.
func (r *reading) addDrops(c *Columns) (event, agent string) {
	add := func(column *Column, drops func(value []byte) bool) string {
		if column == nil || slices.Contains(r.layout.slots()[firstExtraSlot:], column) {
			return ""
		}
		r.layout.extras = append(r.layout.extras, extra{column: column, drops: drops})
		return column.Name
	}
	if name, pattern, _ := strings.Cut(c.producer.only, "="); name != "" && r.opts.SkuColumn == "" {
		wanted := regexp.MustCompile(pattern)
		add(c.producersColumn(name), func(value []byte) bool { return !wanted.Match(value) })
	}
	if column := c.producersColumn(c.producer.event); column != nil {
		event = add(column, regexp.MustCompile(noVisits).Match)
	}
	agents := c.usual(agentRole)
	if c.sparse {
		agents = append(agents, openColumn(agentRole, 0))
	}
	if !r.opts.CountBots {
		agent = add(cmp.Or(agents...), isBot)
	}
	return event, agent
}

// isBot is true of Googlebot/2.1 and Baiduspider, and not of a Cubot phone or of the app Botim.
func isBot(agent []byte) bool {
	lower := bytes.ReplaceAll(bytes.ToLower(agent), []byte("cubot"), nil)
	for _, rest := range bytes.Split(lower, []byte("bot"))[1:] {
		if len(rest) == 0 || rest[0] < 'a' || rest[0] > 'z' {
			return true
		}
	}
	return bytes.Contains(lower, []byte("spider")) || bytes.Contains(lower, []byte("crawler"))
}
