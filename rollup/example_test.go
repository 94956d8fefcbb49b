package rollup_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"rolltop/rollup"
)

func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	ctx := context.Background()
	visits := rollup.Open(filepath.Join(folder, "shop.db"), rollup.Options{}).Pipeline("visits")

	if _, err := visits.Configure(ctx, func(s *rollup.Settings) { s.Window = 2 }); err != nil {
		log.Fatal(err)
	}
	logs := strings.NewReader(`ds,sku_code,user_id
2025-03-01,mug,u1
2025-03-02,mug,u2
2025-03-02,lamp,u2
2025-03-03,mug,u2
2025-03-03,mug,u3
`)
	if _, err := visits.Do(ctx, rollup.Job{Op: rollup.OpRun, Paths: []string{"-"}, Stdin: logs}, nil); err != nil {
		log.Fatal(err)
	}

	ranking, err := visits.Top(ctx, rollup.TopQuery{Limit: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ranking.Day, ranking.Trust)
	for _, row := range ranking.Rows {
		fmt.Println(row.Sku, row.UV)
	}
	// Output:
	// 2025-03-03 exact
	// mug 2
	// lamp 1
}
