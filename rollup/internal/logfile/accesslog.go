package logfile

import (
	"regexp"

	"rolltop/rollup/model"
)

// accessLogs are web servers' logs, whose skus lie somewhere in their URLs. Each command writes a table of the pages.
var accessLogs = [...]struct{ kind, pattern, command string }{
	{
		"in the W3C format, as CloudFront and IIS write it", `^(#.*\n)*#Fields: `,
		`awk -v OFS='\t' '{sub(/\r$/, "")} /^#Fields: / {for (i = 2; i <= NF; i++) at[$i] = i - 1; print "time", "user", "sku"} ` +
			`!/^#/ {print $at["date"] "T" $at["time"] "Z", $at["c-ip"], $at["cs-uri-stem"]}'`,
	},
	{
		"as Apache and nginx write it", `^\S+ \S+ \S+ \[\d+/\w+/\d+:[\d:]+ [+-]\d+\] "`,
		`awk -v OFS='\t' 'NR == 1 {print "time", "user", "sku"} {sub(/[?].*/, "", $7); print $4 " " $5, $1, $7}'`,
	},
}

// refuseAccessLog names a web server's log, for which no advice about columns would work.
func refuseAccessLog(head []byte) error {
	const enough = 4096
	for _, log := range accessLogs {
		if regexp.MustCompile(log.pattern).Match(head[:min(len(head), enough)]) {
			return model.Errorf(errNotALog, "this is a web access log %s, which has no sku column; "+
				"to count pages by IP address, convert it with: %s FILE > log.tsv", log.kind, log.command)
		}
	}
	return nil
}
