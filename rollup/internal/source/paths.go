package source

import (
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"rolltop/rollup/model"
)

const separators = "/" + string(filepath.Separator)

// Absolute gives a path the one spelling that it is remembered by.
func Absolute(path string) (string, error) {
	if path == "" {
		return "", fs.ErrNotExist
	}
	if _, rest, isURL := cutScheme(path); isURL {
		return objectScheme + strings.TrimRight(rest, "/"), CheckURL(path)
	}
	return filepath.Abs(path)
}

// CheckURL refuses a URL that names nothing in object storage. It does not repeat the URL, which may hold a key.
func CheckURL(path string) error {
	scheme, rest, isURL := cutScheme(path)
	bucketName, _, _ := strings.Cut(rest, "/")
	switch {
	case !isURL:
		return nil
	case !strings.EqualFold(scheme+"://", objectScheme):
		return model.Invalidf("%s:// is not read: give a local path, "+
			"or s3://BUCKET/PREFIX with AWS_ENDPOINT_URL for a store other than Amazon's", scheme)
	case bucketName == "" || strings.ContainsAny(bucketName, ":@"):
		return model.Invalidf("write s3://BUCKET/PREFIX, " +
			"and give the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY and the server in AWS_ENDPOINT_URL")
	}
	return nil
}

// cutScheme takes a single letter for a drive.
func cutScheme(path string) (scheme, rest string, isURL bool) {
	scheme, rest, isURL = strings.Cut(path, "://")
	return scheme, rest, isURL && len(scheme) > 1 && !strings.ContainsAny(scheme, separators)
}

// Parent returns the folder that a path is in, or nothing.
func Parent(path string) string { return path[:max(0, strings.LastIndexAny(path, separators))] }

// Base returns the last part of a path.
func Base(path string) string { return path[strings.LastIndexAny(path, separators)+1:] }

// Below returns the rest of a path that lies below a folder, with its leading separator.
func Below(folder, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return rest, ok && rest != "" && strings.ContainsRune(separators, rune(rest[0]))
}

// IsBelow reports whether a path lies below a folder.
func IsBelow(folder, path string) bool {
	_, below := Below(folder, path)
	return below
}

// KeyValue splits a folder's name such as ds=20260131. Hive writes some characters of a value as %3A.
func KeyValue(folder string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(Base(folder), "=")
	if unescaped, err := url.PathUnescape(value); err == nil {
		value = unescaped
	}
	return key, value, ok && key != ""
}

// IsDayKey reports whether a folder or a column of that name is a partition's day, whatever it holds.
func IsDayKey(key string) bool { return strings.EqualFold(key, "ds") || strings.EqualFold(key, "dt") }

// PartitionOf returns the nearest partition folder at or above a folder: a ds= or dt= folder, or any other
// key=value folder that names a day.
func PartitionOf(folder string) string {
	for ; strings.Contains(folder, "="); folder = Parent(folder) {
		if key, _, ok := KeyValue(folder); ok && (IsDayKey(key) || DayOfFolder(folder) != 0) {
			return folder
		}
	}
	return ""
}

// DayOfFolder returns the day that a key=value folder names, with or without a time of day, or zero.
// A day= folder takes its year and month from the folders above it.
func DayOfFolder(folder string) model.Day {
	key, value, _ := KeyValue(folder)
	if strings.EqualFold(key, "day") && len(value) <= 2 {
		monthKey, month, _ := KeyValue(Parent(folder))
		yearKey, year, _ := KeyValue(Parent(Parent(folder)))
		if !strings.EqualFold(yearKey+"/"+monthKey, "year/month") {
			return 0
		}
		twoDigits := func(number string) string { return ("00" + number)[min(len(number), 2):] }
		value = year + "-" + twoDigits(month) + "-" + twoDigits(value)
	}
	for _, length := range []int{len("2026-01-31"), len("20260131")} {
		day, err := model.ParseDay(value[:min(len(value), length)])
		if err == nil && day >= model.Date(1990, 1, 1) && day < model.Date(2100, 1, 1) {
			return day
		}
	}
	return 0
}

// Patterns are paths or globs. One without a separator matches a name in any folder.
type Patterns []string

// NewPattern checks a pattern, and makes it absolute if it has a separator.
func NewPattern(text string) (string, error) {
	if strings.ContainsAny(text, separators) {
		return Absolute(text)
	}
	if text == "" {
		return "", errors.New("an empty pattern matches nothing: give a path, or a glob such as '*.txt'")
	}
	return text, nil
}

// Match reports whether a pattern matches the path, or a folder above it.
func (p Patterns) Match(path string) bool {
	for ; len(p) > 0 && path != ""; path = Parent(path) {
		if p.matchExactly(path) {
			return true
		}
	}
	return false
}

func (p Patterns) matchExactly(path string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		subject := path
		if !strings.ContainsAny(pattern, separators) {
			subject = Base(path)
		}
		matches, _ := filepath.Match(pattern, subject)
		return matches || pattern == subject
	})
}
