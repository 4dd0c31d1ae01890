version: "2"
linters:
  default: standard
  enable: [bodyclose, containedctx, depguard, errorlint, exhaustive, forcetypeassert, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: ["(*os.File).Close", "(io.Closer).Close", "(net.Conn).Close", os.Remove]
    exhaustive:
      default-signifies-exhaustive: true
      explicit-exhaustive-switch: true
    gocritic:
      disabled-checks: [appendAssign, ifElseChain]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: error-strings
        - name: unreachable-code
        - name: var-naming
    staticcheck:
      dot-import-whitelist: [example.com/rarebit/internal/testkit]
    # A package imports only from the layers above its own; docs/architecture.md has the table.
    depguard:
      rules:
        base:
          files: ["**/internal/kernel/*.go", "**/internal/safefile/*.go", "**/internal/safetext/*.go", "**/internal/synthetic/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: example.com/rarebit}]
        data:
          files: ["**/dataset/*.go", "**/internal/table/*.go", "**/internal/metric/*.go", "**/internal/spill/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: example.com/rarebit}]
          allow: [example.com/rarebit/internal/kernel, example.com/rarebit/internal/spill]
        learning:
          files: ["**/mlp/*.go", "**/svm/*.go", "**/internal/feature/*.go", "**/internal/role/*.go", "**/internal/split/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: example.com/rarebit}]
          allow: [example.com/rarebit/internal/kernel, example.com/rarebit/internal/spill, example.com/rarebit/dataset, example.com/rarebit/internal/table, example.com/rarebit/internal/metric]
        learners:
          files: ["**/mlp/*.go", "**/svm/*.go"]
          list-mode: lax
          deny: [{pkg: example.com/rarebit/internal/table, desc: the learners know matrices and nothing of files}]
        models:
          files: ["**/internal/model/*.go", "**/internal/audit/*.go", "**/internal/rawsvm/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: example.com/rarebit$}
            - {pkg: example.com/rarebit/internal/model}
            - {pkg: example.com/rarebit/internal/audit}
            - {pkg: example.com/rarebit/internal/pipeline}
            - {pkg: example.com/rarebit/internal/score}
            - {pkg: example.com/rarebit/internal/onnx}
            - {pkg: example.com/rarebit/internal/serve}
        jobs:
          files: ["**/internal/pipeline/*.go", "**/internal/score/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: example.com/rarebit/internal/pipeline}
            - {pkg: example.com/rarebit/internal/score}
            - {pkg: example.com/rarebit/internal/onnx}
            - {pkg: example.com/rarebit/internal/serve}
        features:
          files: ["**/internal/tune/*.go", "**/internal/report/*.go", "**/internal/serve/*.go", "**/internal/onnx/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: example.com/rarebit/internal/tune}
            - {pkg: example.com/rarebit/internal/report}
            - {pkg: example.com/rarebit/internal/serve}
            - {pkg: example.com/rarebit/internal/onnx}
formatters:
  enable: [gofmt]
