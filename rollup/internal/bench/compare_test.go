//go:build linux

package bench

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"syscall"
	"testing"

	"rolltop/rollup/model"
)

var otherProgram = flag.String("other", "", "another build of rolltop, for BenchmarkAgainstAnotherBuild")

// BenchmarkAgainstAnotherBuild takes turns with another binary, such as the last release's, on the same logs.
func BenchmarkAgainstAnotherBuild(b *testing.B) {
	if *otherProgram == "" {
		b.Skip("give -other PATH")
	}
	programs := map[string]string{"": buildProgram(b), "@other": *otherProgram}
	for _, c := range []struct {
		name, suffix string
		ids          IDStyle
		wide         bool
	}{{"usual", ".csv", ShortIDs, false}, {"UUIDs", ".csv", UUIDs, false}, {"client ids", ".csv", ClientIDs, false}, {"wide", ".csv", ShortIDs, true}, {"gzip", ".csv.gz", ShortIDs, false}} {
		b.Run(c.name, func(b *testing.B) {
			shop, measured := usualShop(), samples{}
			shop.IDs, shop.Wide = c.ids, c.wide
			logs := emptySite(b, shop).logs(31+dailyJobs, c.suffix)
			for b.Loop() {
				sites := map[string]site{}
				for suffix, program := range programs {
					syscall.Sync()
					sites[suffix] = emptySite(b, shop)
					measured.add("backfill-s"+suffix, sites[suffix].use(program, append([]string{"run"}, logs[:31]...)...).milliseconds/1000)
				}
				for _, log := range logs[31:] {
					for suffix, program := range programs {
						measured.addJob(sites[suffix], program, log, suffix)
					}
				}
				for suffix, s := range sites {
					s.use(programs[suffix], "compact")
					measured.add("compact-MB"+suffix, s.storeMB())
				}
			}
			measured.reportMedians(b)
		})
	}
}

// BenchmarkFourWindows compares the daily job under windows of 7, 30, 60 and 90 with that under 90 alone.
func BenchmarkFourWindows(b *testing.B) {
	program := buildProgram(b)
	for b.Loop() {
		one, measured := newSite(b, usualShop(), 90), samples{}
		logs := one.logs(91+dailyJobs, ".csv")
		one.do(model.Job{Op: model.OpRun, Paths: logs[:91]})
		four := one.copied()
		four.use(program, "config", "--windows", "7,30,60,90")
		four.do(model.Job{Op: model.OpRun})
		for _, log := range logs[91:] {
			measured.addJob(one, program, log, "@one")
			measured.addJob(four, program, log, "@four")
		}
		measured.reportMedians(b)
	}
}

// BenchmarkTakingUsersOut measures exclusions and the record of changes, on 31 days under a window of 30.
func BenchmarkTakingUsersOut(b *testing.B) {
	program := buildProgram(b)
	for b.Loop() {
		plain, measured := newSite(b, usualShop(), 30), samples{}
		logs := plain.logs(31+dailyJobs, ".csv")
		for n, log := range logs {
			file, err := os.OpenFile(log, os.O_APPEND|os.O_WRONLY, 0)
			must(b, err)
			_, err = fmt.Fprintf(file, "%s 23:59:59,%s,every-day\n", Day(n), SkuName(n+1))
			must(b, errors.Join(err, file.Close()))
		}
		measured.add("backfill-s", plain.use(program, append([]string{"run"}, logs[:31]...)...).milliseconds/1000)

		s := plain.copied()
		measured.add("exclude-one-and-repair-s", (s.use(program, "exclude", "every-day", "--note", "bot").milliseconds+s.use(program, "run").milliseconds)/1000)

		// One listed user in ten is one who really visits.
		var list bytes.Buffer
		for i := range 1_000_000 {
			user := 1<<30 + i
			if i%10 == 0 {
				user = i
			}
			list.WriteString(s.shop.userName(user) + "\n")
		}
		excluded, err := s.Do(b.Context(), model.Exclude{People: model.People{List: "-", Stdin: &list}, Note: "bots"}, nil)
		must(b, err)
		s.do(model.Job{Op: model.OpRun})
		changes, err := s.Changes(b.Context(), model.ChangesQuery{Limit: 1})
		must(b, err)
		measured.add("figures-changed", float64(changes.Values))
		for _, log := range logs[31:] {
			measured.add("top-ms", s.use(program, "top").milliseconds)
			measured.add("changes-ms", s.use(program, "changes").milliseconds)
			measured.add("as-of-ms", s.use(program, "top", "--as-of", fmt.Sprint(excluded.Run)).milliseconds)
			measured.addJob(plain, program, log, "")
			measured.addJob(s, program, log, "@million")
		}
		measured.add("store-MB", plain.storeMB())
		measured.add("store-MB@million", s.storeMB())
		measured.reportMedians(b)
	}
}
