package cli

import (
	"context"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/onnx"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/safefile"
	"github.com/spf13/cobra"
)

func (a *app) export() *cobra.Command {
	var output string
	c := &cobra.Command{
		Use: "export MODEL -o OUT.onnx", Args: needs(1, 1, "one model"),
		Short: "Write a model as ONNX, with its preprocessing inside",
		Long: `Export writes a graph with one input of shape [N, 1] for each column: float, with NaN for a missing
value, or string. Its outputs are score, probability and alert.`,
		Example: "  rarebit export flows.rarebit -o flows.onnx",
		RunE: a.run(func(_ context.Context, args []string) error {
			if output == "" {
				return pipeline.Usagef("name the file to write with -o")
			}
			if err := safefile.Check([]string{output}, args[0]); err != nil {
				return err
			}
			m, err := model.Load(args[0])
			if err != nil {
				return err
			}
			file, err := onnx.Export(m)
			if err != nil {
				return err
			}
			if err := safefile.Write(output, file); err != nil {
				return err
			}
			return a.print(map[string]any{"output": output, "bytes": len(file)}, func(p *printer) { p.linef("The graph is in %s.", output) })
		}),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "the `file` to write (required)")
	return c
}
