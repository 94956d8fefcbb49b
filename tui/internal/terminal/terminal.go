// Package terminal deals with the terminal itself: its colours, which it learns without ever waiting for an answer,
// its keys, and painting frames. It must not know what is drawn.
package terminal

import (
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
)

// ThemeVariable overrides what the terminal says of its background, when set to light or dark.
const ThemeVariable = "ROLLTOP_THEME"

// Colors is what is known of a terminal before it has been asked anything.
type Colors struct {
	Profile termenv.Profile
	Dark    bool
	// Query, when not empty, asks the terminal for its background. [Listener] hears the answer.
	Query string
}

// Detect reads the environment.
func Detect() Colors {
	colors := Colors{Profile: profile(), Dark: true}
	// COLORFGBG ends with the background's number among the 16 basic colours.
	pair := os.Getenv("COLORFGBG")
	if background, err := strconv.Atoi(pair[strings.LastIndexByte(pair, ';')+1:]); err == nil {
		colors.Dark = background != 7 && background < 9
	}
	switch theme := os.Getenv(ThemeVariable); {
	case theme == "light", theme == "dark":
		colors.Dark = theme == "dark"
	case colors.Profile != termenv.Ascii && os.Getenv("TERM") != "linux": // the console would print the query
		colors.Query = ansi.RequestBackgroundColor
	}
	return colors
}

func profile() termenv.Profile {
	if os.Getenv("NO_COLOR") != "" {
		return termenv.Ascii
	}
	// Env, unlike Detect, starts no tmux process.
	switch colorprofile.Env(os.Environ()) {
	case colorprofile.TrueColor:
		return termenv.TrueColor
	case colorprofile.ANSI256:
		return termenv.ANSI256
	case colorprofile.ANSI:
		return termenv.ANSI
	default:
		return termenv.Ascii
	}
}
