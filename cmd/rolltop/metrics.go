package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"rolltop/rollup/model"
)

// exposition collects gauges in Prometheus's text format, which wants each name's samples together.
// Label values are pipeline names and fixed words, none of which needs more escaping than quotes.
type exposition struct {
	names   []string
	samples map[string]string
}

func (e *exposition) gauge(name, help string, value float64, labels ...string) {
	if name = "rolltop_" + name; e.samples[name] == "" {
		e.names = append(e.names, name)
		e.samples[name] = fmt.Sprintf("# HELP %s %s\n# TYPE %s gauge\n", name, help, name)
	}
	var pairs []string
	for label := range slices.Chunk(labels, 2) {
		pairs = append(pairs, label[0]+`="`+label[1]+`"`)
	}
	e.samples[name] += fmt.Sprintf("%s{%s} %s\n", name, strings.Join(pairs, ","),
		strconv.FormatFloat(value, 'f', -1, 64))
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (a *app) metrics(ctx context.Context, check bool) error {
	pipelines, err := a.chosenPipelines(ctx)
	if err != nil {
		return err
	}
	e, healthy := &exposition{samples: map[string]string{}}, true
	for _, pipeline := range pipelines {
		status, err := pipeline.Status(ctx)
		if err != nil {
			return err
		}
		lastRun, err := pipeline.LastRun(ctx)
		if err != nil {
			return err
		}
		e.addHealth(status)
		e.addLatestDay(status)
		e.addLastRun(status.Pipeline, lastRun)
		healthy = healthy && status.Healthy
	}
	for _, name := range e.names {
		if _, err := io.WriteString(a.stdout, e.samples[name]); err != nil {
			return err
		}
	}
	if check && !healthy {
		return errUnhealthy
	}
	return nil
}

func (e *exposition) addHealth(s model.Status) {
	e.gauge("healthy", "Whether the latest window has no problem.", oneIf(s.Healthy), "pipeline", s.Pipeline)
	for _, kind := range model.ProblemKinds {
		count := 0.0
		for _, problem := range s.Problems {
			count += oneIf(problem.Kind == kind)
		}
		e.gauge("problems", "Problems in the latest window.", count, "pipeline", s.Pipeline, "kind", string(kind))
	}
	if !s.ObservedAt.IsZero() {
		e.gauge("observed_timestamp_seconds", "When the warehouse's partitions were last looked at.",
			float64(s.ObservedAt.Unix()), "pipeline", s.Pipeline)
	}
	e.gauge("job_running", "Whether a job is working on the pipeline.",
		oneIf(s.Job != nil && s.Job.Pipeline == s.Pipeline), "pipeline", s.Pipeline)
}

func (e *exposition) addLatestDay(s model.Status) {
	i := slices.IndexFunc(s.Days, func(d model.DayStatus) bool { return d.Day == s.Latest })
	if i < 0 {
		return
	}
	const secondsPerDay = 24 * 60 * 60
	day, labels := s.Days[i], []string{"pipeline", s.Pipeline}
	labelled := func(name, value string) []string { return append(labels[:2:2], name, value) }
	e.gauge("latest_day_timestamp_seconds", "The latest day that has an nd, as midnight UTC.",
		float64(day.Day-model.Date(1970, 1, 1))*secondsPerDay, labels...)
	e.gauge("latest_day_age_seconds", "How far the latest day lies before today, in whole days.",
		float64(s.AgeDays)*secondsPerDay, labels...)
	for _, trust := range []model.Trust{model.TrustExact, model.TrustSuspect, model.TrustPartial, model.TrustStale} {
		e.gauge("latest_trust", "The trust of the latest day's UV.", oneIf(day.Rolling.Trust == trust),
			labelled("trust", string(trust))...)
	}
	for i, rows := range []int64{day.Raw.Rows, day.Daily.Rows, day.Rolling.Rows} {
		layer := []model.Layer{model.Raw, model.Daily, model.Rolling}[i]
		e.gauge("latest_rows", "Rows of the latest day.", float64(rows), labelled("layer", string(layer))...)
	}
	for _, shop := range day.Shop {
		if shop.UV != nil {
			e.gauge("latest_shop_uv", "The whole shop's UV on the latest day.", float64(*shop.UV),
				labelled("window", shop.Window.String())...)
		}
	}
	e.gauge("latest_null_rows", "Rows of the latest day that have no sku or user.", float64(day.Raw.NullRows),
		labels...)
	for i, ratio := range []*float64{day.Ratios.RawToDaily, day.Ratios.DailyToRolling, day.Ratios.RawToRolling} {
		if step := []string{"raw_to_1d", "1d_to_nd", "raw_to_nd"}[i]; ratio != nil {
			e.gauge("latest_reduction_ratio", "Row reduction of the latest day.", *ratio, labelled("step", step)...)
		}
	}
}

func (e *exposition) addLastRun(pipeline string, run *model.Run) {
	if run == nil {
		return
	}
	e.gauge("last_run_timestamp_seconds", "When the last finished run began.", float64(run.Started.Unix()),
		"pipeline", pipeline)
	e.gauge("last_run_duration_seconds", "How long the last finished run took.", run.Took.Seconds(),
		"pipeline", pipeline)
	e.gauge("last_run_success", "Whether the last finished run succeeded.", oneIf(run.Outcome == model.RunOK),
		"pipeline", pipeline)
}
