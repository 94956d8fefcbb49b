package main

import (
	"context"

	"golang.org/x/term"
)

func (a *app) interactive() bool {
	return term.IsTerminal(int(a.stdin.Fd())) && term.IsTerminal(int(a.stdout.Fd()))
}

func (a *app) dashboard(ctx context.Context, path string, _ bool) error {
	a.path = path
	return a.status(ctx, statusFlags{})
}
