// Command sensor shows a model embedded in a Go program. It reads JSON records from standard input,
// and prints those that alert with their strongest reason.
//
//	echo '{"proto":"icmp","port":22,"flow":{"bytes":90000,"seconds":2.5},"ok":false}' | go run ./examples/sensor
//
// Its model was trained on synthetic connections. Replace it with your own.
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"example.com/rarebit"
)

//go:embed synthetic.rarebit
var model []byte

func main() {
	detector, err := rarebit.Read(bytes.NewReader(model))
	if err != nil {
		log.Fatal(err)
	}
	input := json.NewDecoder(os.Stdin)
	input.UseNumber() // keeps all 64 bits of an integer
	for number := 1; ; number++ {
		var record rarebit.Record
		err := input.Decode(&record)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			log.Fatal(err)
		}
		result, err := detector.Score(record)
		if err != nil {
			log.Printf("record %d: %v", number, err)
		}
		if !result.Alert {
			continue
		}
		fmt.Printf("alert on record %d, probability %.2f", number, result.Probability)
		reasons, _ := detector.Explain(record) // it was scored, so it can be explained
		if len(reasons) > 0 {
			// %q keeps a log's text from acting on the terminal.
			fmt.Printf(", mostly as %s is %q", reasons[0].Column, reasons[0].Value)
		}
		fmt.Println()
	}
}
