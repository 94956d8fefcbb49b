package logfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// This file gives each role its column. The first of these decides: a flag, the pipeline's earlier files, the
// producer, and the usual names.

// choice is the column of one role.
type choice struct {
	// second is a sku's other column.
	column, second *Column
	// guessed means that only its name speaks for it, and rivals are the columns that could have been taken instead.
	guessed bool
	rivals  []*Column
}

func (found choice) String() string {
	if found.second == nil {
		return nameOf(found.column)
	}
	return nameOf(found.column) + "," + found.second.Name
}

// pairOf finds one column, or two whose names have a comma between.
func pairOf(names string, find func(name string) *Column) choice {
	first, second, _ := strings.Cut(names, ",")
	found := choice{column: find(first)}
	if second != "" {
		found.second = find(second)
	}
	return found
}

// openColumn is for a role that has no column yet, in a file whose later records may bring one.
func openColumn(r role, position int) *Column {
	return &Column{meaning: meaning{role: r}, position: position, isInner: true}
}

// choose takes the role's flag, its column in earlier files, and its names in the producer's row.
func (c *Columns) choose(r role, given, earlier, known string) (choice, error) {
	if given != "" {
		return c.given(r, given)
	}
	alternatives := c.alternatives(known)
	if len(alternatives) == 0 {
		return c.guess(r, earlier, known)
	}
	found := alternatives[0]
	if same := slices.IndexFunc(alternatives, func(a choice) bool { return a.String() == earlier }); same >= 0 {
		found = alternatives[same]
	} else if c.sparse && earlier != "" && r != timeRole {
		found = pairOf(earlier, c.assume)
	}
	for _, other := range alternatives {
		if other.column != found.column && r == skuRole {
			found.rivals = append(found.rivals, other.column)
		}
	}
	if r == skuRole && c.producer.event != "" { // a tracker's properties are named by whoever sends each event
		found.rivals = append(found.rivals, lists.Filter(c.usual(r), func(other *Column) bool {
			return !other.isVague && parentOf(other.Name) == parentOf(nameOf(found.column)) &&
				c.isRival(found, other) && !slices.Contains(found.rivals, other)
		})...)
	}
	return found, nil
}

func (c *Columns) given(r role, given string) (found choice, err error) {
	first, second := given, ""
	if r == skuRole {
		first, second = c.skuNames(given)
	}
	var secondErr error
	if found.column, err = c.reach(first, r.flag()); second != "" {
		found.second, secondErr = c.reach(second, r.flag())
	}
	return found, allAtOnce(err, secondErr)
}

// skuNames splits a name that stands for two columns.
func (c *Columns) skuNames(given string) (first, second string) {
	if first, second, _ = strings.Cut(given, ","); second == "" || !c.positional && c.find(given) != nil {
		return given, ""
	}
	return first, second
}

// alternatives lists those of the producer's names for a role that the file has.
func (c *Columns) alternatives(known string) (found []choice) {
	for names := range strings.SplitSeq(known, "|") {
		if c.at(c.prefix, strings.Replace(names, ",", "|", 1)) == nil {
			continue
		}
		pair := pairOf(names, c.producersColumn)
		if pair.column == nil {
			pair = choice{column: pair.second}
		}
		found = append(found, pair)
	}
	return found
}

// guess goes by the earlier files and the usual names.
func (c *Columns) guess(r role, earlier, known string) (found choice, err error) {
	first, second := c.skuNames(earlier)
	if found.column = c.find(first); second != "" && (found.column != nil || c.find(second) != nil) {
		found = pairOf(earlier, c.assume)
	}
	usual, mayBeMissing := c.usual(r), c.sparse && r != timeRole && c.isAsBefore()
	if found.column == nil {
		// A column that earlier files had in another role or in none is never promoted, nor is a vague one where the
		// reading's key may only be missing.
		found.column, err = c.best(lists.Filter(usual, func(column *Column) bool {
			wasThere := func(name string) bool { return sameName(name, column.Name) }
			return earlier == "" ||
				!slices.ContainsFunc(c.opts.Settled.Usual, wasThere) && (!mayBeMissing || !column.isVague)
		}))
	}
	switch event := c.at(c.prefix, c.producer.event); {
	case err != nil:
		return choice{}, err
	case found.column != nil:
	case mayBeMissing && earlier != "":
		found = pairOf(earlier, c.assume)
	case mayBeMissing && r == userRole && known != "":
		found.column = c.producersColumn(strings.Split(known, "|")[0])
	case r == skuRole && event != nil: // a tracker's file may have no product event
		found.column = openColumn(r, event.position)
	case mayBeMissing:
		found.column = openColumn(r, 0)
	}
	// The second column is named if it is plain which that is, since Parquet reads only those that are chosen.
	if twins := lists.Filter(c.Shown, found.hasTwin); found.second == nil && len(twins) == 1 && twins[0].list != "" {
		found.second = twins[0]
	}
	found.guessed = true
	found.rivals = lists.Filter(usual, func(other *Column) bool { return c.isRival(found, other) })
	return found, nil
}

// hasTwin is true of a sku's name in a list if the chosen one is in none, and the other way round.
// A list of what a page only offers is no twin, and so is left to be a rival.
func (found choice) hasTwin(other *Column) bool {
	isOffer := func(word string) bool { return strings.Contains(foldName(other.list), word) }
	return found.column != nil && other.role == skuRole && (other.list == "") != (found.column.list == "") &&
		sameName(lastPart(other.Name), lastPart(found.column.Name)) && !slices.ContainsFunc(offerWords, isOffer)
}

// isRival reports whether a column with a usual name could have been taken for a guessed one.
// A time such as customer.created_at could not, beside a time that lies elsewhere.
func (c *Columns) isRival(found choice, other *Column) bool {
	switch parent := parentOf(other.plain); {
	case other == found.column, other == found.second, other.isShippers:
		return false
	case other.role == userRole:
		return c.opts.AnonColumn == nil || !IsAnonymousName(other.Name)
	case other.role == timeRole && other.isVague:
		return parent == "" || parent == parentOf(nameOf(found.column))
	}
	return true
}

// isAsBefore reports whether the file is plainly a log, although it lacks a column: a producer's, or like earlier ones.
func (c *Columns) isAsBefore() bool {
	s := c.opts.Settled
	return c.producer.name != "" || slices.ContainsFunc(c.Shown, func(column *Column) bool {
		return column.Name != "" && slices.Contains([]string{s.Sku, s.User, s.Anonymous}, column.Name)
	})
}

// mayServe reports whether a column could have the role that its name has.
func (c *Columns) mayServe(column *Column) bool {
	return (column.role == skuRole || c.fitsRow(column)) && (column.role != userRole || column != c.anonymous)
}

// usual lists the columns that have a role's usual names, the likeliest first.
func (c *Columns) usual(r role) []*Column {
	columns := lists.Filter(c.Shown, func(column *Column) bool { return column.role == r && c.mayServe(column) })
	slices.SortStableFunc(columns, func(a, b *Column) int { return c.rankOf(a) - c.rankOf(b) })
	return columns
}

// rankOf puts a column in a list after all that are in none, and a time beside both ids before all others.
func (c *Columns) rankOf(column *Column) int {
	isShippers := func(other *Column) bool { return other.isShippers }
	switch isBesideIDs := c.idsAt != nil && parentOf(column.plain) == *c.idsAt; {
	case column.role == timeRole && !column.isVague && isBesideIDs && *c.idsAt != "":
		return column.rank - listedRank
	case column.role == timeRole && column.isVague && !isBesideIDs && slices.ContainsFunc(c.Shown, isShippers):
		return column.rank + 2*givesWay // even a shipper's time is nearer the event's
	case column.list != "":
		return column.rank + listedRank
	}
	return column.rank
}

// best returns the first of some ranked columns, or nil. It fails if the second is as likely.
func (c *Columns) best(ranked []*Column) (*Column, error) {
	switch {
	case len(ranked) == 0:
		return nil, nil
	case len(ranked) > 1 && c.rankOf(ranked[0]) == c.rankOf(ranked[1]):
		r, first, second := ranked[0].role, ranked[0].Name, ranked[1].Name
		return nil, fmt.Errorf("both %q and %q could be the %s column, among %s: choose with %s, or with %s%s",
			first, second, r, c, naming(r.flag(), first), naming(r.flag(), second), wayToKeepBoth(r, first, second))
	}
	return ranked[0], nil
}

// wayToKeepBoth is for two sku columns of which either alone could lose rows.
func wayToKeepBoth(r role, first, second string) string {
	if r == skuRole && first != second {
		return ". If each event has only one of them, give " + naming(r.flag(), first+","+second)
	}
	return ""
}

// chooseIDs finds the sku, the anonymous id and the user. It leaves the columns ready for the other roles.
func (c *Columns) chooseIDs() (sku, user choice, err error) {
	opts, settled, known := c.opts, c.opts.Settled, c.producer.user
	sku, skuErr := c.choose(skuRole, opts.SkuColumn, settled.Sku, c.producer.sku)
	switch {
	case sku.column != nil:
		c.row = sku.column.list
		isFirstGuess := opts.SkuColumn+settled.Sku == "" && opts.Producer != model.NoProducer
		if isFirstGuess && opensWith(c.sampleOf(sku.column), '[', `"'0123456789]`) {
			skuErr = fmt.Errorf("the column %q holds lists as text: export a row for each sku, or real lists in JSON "+
				"or Parquet. If each cell is one sku after all, give %s", sku, naming("--sku-col", sku.String()))
		}
	case skuErr == nil:
		skuErr = c.lacks(skuRole, settled.Sku)
	case !isMissing(skuErr): // without the sku's list, the other roles would only seem to be missing
		return sku, user, skuErr
	}
	anonymousErr := c.chooseAnonymous()
	if c.anonymous == nil {
		known = strings.Trim(known+"|"+c.producer.anonymous, "|")
	}
	user, userErr := c.choose(userRole, opts.UserColumn, settled.User, known)
	switch {
	case userErr != nil || user.column != nil:
	case c.anonymous == nil || !c.sparse && settled.User != "":
		userErr = c.lacks(userRole, settled.User)
	case !c.sparse:
		user.column = c.anonymous
	case settled.User != "":
		user.column = c.assume(settled.User)
	default:
		user.column = openColumn(userRole, 0)
	}
	if err := allAtOnce(skuErr, userErr, anonymousErr); err != nil {
		return sku, user, err
	}
	if sku.column == user.column && (opts.SkuColumn == "" || opts.UserColumn == "") {
		return sku, user,
			fmt.Errorf("column %q would be both the sku and the user: name them with --sku-col and --user-col", sku)
	}
	if other := c.usualAnonymous(); c.anonymous == nil && user.guessed && opts.AnonColumn == nil &&
		other != nil && other != user.column && !slices.Contains(user.rivals, other) {
		user.rivals = append(user.rivals, other)
	}
	if parent := parentOf(sku.column.Name); parent == parentOf(user.column.Name) && opts.Producer != model.NoProducer {
		c.idsAt = &parent
	}
	return sku, user, nil
}

// chooseAnonymous finds the column of anonymous ids. A user column that is named from the start counts alone.
func (c *Columns) chooseAnonymous() (err error) {
	switch opts, earlier := c.opts, c.opts.Settled.Anonymous; {
	case opts.AnonColumn != nil && *opts.AnonColumn != "":
		c.anonymous, err = c.reach(*opts.AnonColumn, "--anon-col")
	case opts.AnonColumn != nil, earlier == "" && (opts.Producer == model.NoProducer || opts.UserColumn != ""):
	case earlier != "":
		if c.anonymous = c.find(earlier); c.anonymous == nil && !c.sparse {
			c.anonymous = c.usualAnonymous()
		}
		if c.anonymous == nil {
			c.anonymous = c.assume(earlier)
		}
	case c.producer.anonymous != "" || c.producer.user != "":
		c.anonymous = c.producersColumn(c.producer.anonymous)
	default:
		c.anonymous = c.usualAnonymous()
	}
	if c.anonymous == c.find(c.opts.UserColumn) {
		c.anonymous = nil
	}
	return err
}

// usualAnonymous leaves a name that is also a user's, such as visitor_id, to the user unless that has another.
func (c *Columns) usualAnonymous() *Column {
	isUser := func(column *Column) bool { return column.role == userRole && !column.isVague && c.fitsRow(column) }
	hasOther := slices.ContainsFunc(c.Shown, func(u *Column) bool { return isUser(u) && !IsAnonymousName(u.plain) })
	usual := lists.Filter(c.Shown, func(a *Column) bool {
		return IsAnonymousName(a.plain) && c.fitsRow(a) && !a.isShippers &&
			(!isUser(a) || hasOther && a.Name != c.opts.Settled.User)
	})
	slices.SortStableFunc(usual, func(a, b *Column) int { return anonymousRank(a.plain) - anonymousRank(b.plain) })
	return cmp.Or(usual...)
}
