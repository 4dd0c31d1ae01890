package page

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/rarebit"
	"example.com/rarebit/internal/report"
	"example.com/rarebit/internal/synthetic"
	. "example.com/rarebit/internal/testkit"
)

func hostilePage(t *testing.T, learner string) string {
	t.Helper()
	const markup = "</td></svg><img src=x onerror=document.title='owned'><script>document.title='owned'</script>"
	var text bytes.Buffer
	Check(t, synthetic.Write(&text, 3000, 1))
	log := strings.NewReplacer("flows_last_minute", "f"+markup, "flood", "a"+markup).Replace(text.String())
	d, r, err := rarebit.Train(t.Context(), []string{Write(t, "log.csv", log)}, rarebit.Options{Learner: learner})
	Check(t, err)
	training := r.Details
	training.Trials = []report.Trial{{Settings: map[string]string{"hidden": markup}, Outcome: markup, ValidAP: 1, Course: training.Course}}
	page := Page{Judgement: training.Judgement(), Command: markup, Model: d.Describe(), Training: training}
	path := filepath.Join(t.TempDir(), "report.html")
	Check(t, page.Write(path))
	return path
}

func checkPage(t *testing.T, page string, charts int) {
	t.Helper()
	Equal(t, "charts", strings.Count(page, "<svg"), charts)
	Equal(t, "the markup shows as text", strings.Count(page, "&lt;script&gt;") >= 4, true)
	Equal(t, "the title is ours", strings.Contains(page, "<title>rarebit report</title>"), true)
	for _, active := range []string{"<script", "<img", `src="`, `href="http`} {
		Equal(t, "the page has "+active, strings.Contains(page, active), false)
	}
}

func TestPageStandsAlone(t *testing.T) {
	page := string(Must(os.ReadFile(hostilePage(t, "svm")))(t))
	checkPage(t, page, 7)
	Equal(t, "a linear model's curves", strings.Contains(page, "Objective and duality gap"), true)
}

func TestPageInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium")
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + hostilePage(t, "mlp"),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	checkPage(t, string(Must(exec.CommandContext(t.Context(), chromium, args...).Output())(t)), 10)
}
