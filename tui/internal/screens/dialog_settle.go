package screens

import (
	"math"
	"slices"

	"rolltop/rollup/model"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// settlements offer the flag that would let a refused file in, or else skip it.
func (d *PlanDialog) settlements(files []model.FileResult) (actions []keys.Action) {
	refused := refusedOf(files)
	var rewrite, tooManyBad, uncounted bool
	for _, file := range files {
		rewrite, tooManyBad = rewrite || file.Rewrite, tooManyBad || file.TooManyBad
		uncounted = uncounted || file.Rows == 0 && file.NullRows > 0
	}
	offer := func(key *keys.Binding, hint string, change func(*model.Job)) {
		actions = append(actions, keys.On(key, hint, func() { d.amend(change) }))
	}
	for _, way := range []struct {
		key *keys.Binding
		model.Rewrite
	}{{keys.Append, model.Append}, {keys.Replace, model.Replace}} {
		if chosen := d.job().OnRewrite; (rewrite || chosen != "") && chosen != way.Rewrite {
			offer(way.key, string(way.Rewrite), func(j *model.Job) { j.OnRewrite = way.Rewrite })
		}
	}
	if tooManyBad && !rewrite {
		offer(keys.AllowBad, "allow bad rows", func(j *model.Job) { j.MaxBad = new(anyNumber) })
	}
	if (len(refused) > 0 || uncounted) && !rewrite {
		actions = append(actions, keys.On(keys.ReadAs, "columns and format", d.pickSetting))
	}
	if len(refused) > 0 {
		actions = append(actions, keys.On(keys.Skip, "skip it", func() { d.replan(model.Skip{Patterns: refused}) }))
	}
	return actions
}

// amend plans the job again with a change.
func (d *PlanDialog) amend(change func(*model.Job)) {
	job := d.job()
	change(&job)
	d.replan(job)
}

// anyNumber of bad rows is allowed only in a trial, which counts them.
const anyNumber = math.MaxInt32

// allowOnlyTheBadRowsFound follows such a trial, so that the job lets in no more than its plan showed.
func (d *PlanDialog) allowOnlyTheBadRowsFound() {
	if allowed := d.job().MaxBad; allowed == nil || *allowed != anyNumber {
		return
	}
	most := 0
	for _, file := range d.query.Answer.Files {
		most = max(most, int(file.BadRows))
	}
	d.amend(func(j *model.Job) { j.MaxBad = &most })
}

func (d *PlanDialog) pickSetting() {
	var choices []Choice
	for _, setting := range model.InputSettings {
		if setting.Value != "" {
			choices = append(choices, Choice{"--" + setting.Name, setting.Help, func() { d.askSetting(setting) }})
		}
	}
	d.picker = NewPicker(d.theme, "Read it with", choices, func() { d.picker = nil })
}

func (d *PlanDialog) askSetting(setting model.Setting) {
	advice := "Give " + setting.Help + ". The pipeline remembers it once a file was read with it."
	if at := slices.IndexFunc(d.query.Answer.Files, func(f model.FileResult) bool { return f.Error != "" }); at >= 0 {
		advice = widget.WithoutFolders(d.query.Answer.Files[at].Error) + "\n\n" + advice
	}
	d.Ask(Question{Title: "--" + setting.Name, Advice: advice, Submit: func(value string) error {
		err := setting.Check(value)
		if err == nil {
			d.amend(func(j *model.Job) { j.Input = j.Input.With(setting.Name, value) })
		}
		return err
	}})
}

func refusedOf(files []model.FileResult) (paths []string) {
	for _, file := range files {
		if file.Outcome == model.FileFailed {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
