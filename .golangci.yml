version: "2"
run:
  build-tags: [rclone, soak, spark]
linters:
  enable: [depguard, misspell, unconvert, usestdlibvars, revive]
  settings:
    revive:
      rules:
        - name: package-comments
        - name: exported
          arguments: [disableStutteringCheck]
    depguard:
      # Imports run one way: cmd → tui → rollup → db.
      rules:
        db:
          files: ["**/db/**"]
          deny:
            - {pkg: rolltop/rollup, desc: db knows nothing of windows or UV}
            - {pkg: rolltop/tui, desc: db knows nothing of terminals}
        rollup:
          files: ["**/rollup/**"]
          deny:
            - {pkg: rolltop/tui, desc: rollup knows nothing of terminals}
            - {pkg: github.com/charmbracelet, desc: rollup knows nothing of terminals}
            - {pkg: github.com/spf13, desc: rollup knows nothing of flags}
            - {pkg: go.etcd.io/bbolt, desc: only db opens the file}
        # Inside rollup too, imports run one way. Each rule keeps a layer from the packages that come before it.
        before-source:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/source}]
        before-logfile:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/logfile}]
        before-engine:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/engine$}]
        before-catalog:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/catalog}]
        before-health:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun,catalog}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/health}]
        before-wording:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun,catalog,health}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/wording}]
        before-wiring:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun,catalog,health,wording}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/engines}, {pkg: rolltop/rollup/internal/runlog}]
        before-txn:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun,catalog,health,wording,engines,runlog}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/txn}]
        before-checks:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun,catalog,health,wording,engines,runlog,txn}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/require}, {pkg: rolltop/rollup/internal/repair}, {pkg: rolltop/rollup/internal/products}, {pkg: rolltop/rollup/internal/restate}, {pkg: rolltop/rollup/internal/exclusion}, {pkg: rolltop/rollup/internal/erasure}]
        before-stages:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun,catalog,health,wording,engines,runlog,txn,require,repair,products,restate,exclusion,erasure,ingest,build,query,operate}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/ingest}, {pkg: rolltop/rollup/internal/build}, {pkg: rolltop/rollup/internal/query}, {pkg: rolltop/rollup/internal/operate}]
        before-upkeep:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun,catalog,health,wording,engines,runlog,txn,require,repair,products,restate,exclusion,erasure,ingest,build,query,operate}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/mirror}, {pkg: rolltop/rollup/internal/settings}, {pkg: rolltop/rollup/internal/export}]
        before-job:
          files: ["**/rollup/internal/{lists,excerpt,fault,filter,glob,codec,rank,source,logfile,engine,warehouse,audit,rerun,catalog,health,wording,engines,runlog,txn,require,repair,products,restate,exclusion,erasure,ingest,build,query,operate,mirror,settings,export}/**", "!$test"]
          deny: [{pkg: rolltop/rollup/internal/job}]
        fronts:
          files: ["**/tui/**", "**/cmd/**", "!$test"]
          deny:
            - {pkg: rolltop/db, desc: the fronts go through rollup}
            - {pkg: go.etcd.io/bbolt, desc: only db opens the file}
            - {pkg: github.com/beltran/gohive, desc: the fronts know nothing of SQL}
        recount:
          files: ["**/rollup/internal/engine/embedded/recount/*.go"]
          list-mode: strict
          allow: [$gostd, rolltop/db, rolltop/rollup/internal/codec/blocks, rolltop/rollup/internal/codec/figures]
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
