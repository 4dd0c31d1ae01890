// Package serve scores records over HTTP.
package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/safetext"
)

//go:embed openapi.json
var openAPI []byte

// loaded is a model with the working memory that fits it. A request keeps the one that it began with.
type loaded struct {
	description []byte
	exchanges   sync.Pool
}

// handler serves every route.
type handler struct {
	*Options
	current  atomic.Pointer[loaded]
	inFlight atomic.Int64
	token    [sha256.Size]byte
	local    bool // only a loopback name may stand in the Host header
	routes   map[string]route
	*metrics
}

type route struct {
	method string
	public bool
	serve  http.HandlerFunc
}

func newHandler(o *Options, local bool) *handler {
	h := &handler{Options: o, token: sha256.Sum256([]byte(o.Token)), local: local}
	h.metrics = newMetrics(func() float64 { return float64(h.inFlight.Load()) })
	h.routes = map[string]route{
		"/v1/score":     {method: http.MethodPost, serve: h.score},
		"/v1/model":     {method: http.MethodGet, serve: h.describe},
		"/metrics":      {method: http.MethodGet, serve: h.serve},
		"/openapi.json": {method: http.MethodGet, serve: constant(openAPI)},
		"/healthz":      {method: http.MethodGet, serve: constant([]byte(`{"status":"ok"}` + "\n")), public: true},
	}
	return h
}

func constant(body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, typeJSON, body) }
}

func (h *handler) describe(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, typeJSON, h.current.Load().description)
}

// load replaces the model. If the file is bad, the old one stays.
func (h *handler) load() error {
	var description []byte
	m, err := model.Load(h.Model)
	if err == nil {
		description, err = safetext.JSON(m.Describe())
	}
	if err != nil {
		h.reloads.WithLabelValues("failed").Inc()
		return err
	}
	h.current.Store(&loaded{description: append(description, '\n'), exchanges: sync.Pool{New: newExchanges(m)}})
	h.reloads.WithLabelValues("loaded").Inc()
	return nil
}

var mediaTypes = map[string][]string{typeJSON: {typeJSON}, typeLines: {typeLines}, typeCSV: {typeCSV}}

func reply(w http.ResponseWriter, status int, mediaType string, body []byte) {
	w.Header()["Content-Type"] = mediaTypes[mediaType]
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
}

func (h *handler) refuse(w http.ResponseWriter, status int, cause error) {
	h.responses.WithLabelValues(strconv.Itoa(status)).Inc()
	body, _ := safetext.JSON(map[string]string{"error": h.Voice.Error(cause)}) // a string cannot fail
	w.Header().Set("X-Content-Type-Options", "nosniff")
	reply(w, status, typeJSON, append(body, '\n'))
}

func isLoopback(hostAndPort string) bool {
	host, _, err := net.SplitHostPort(hostAndPort)
	if err != nil {
		host = strings.Trim(hostAndPort, "[]")
	}
	return host == "127.0.0.1" || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func (h *handler) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(token)) // equal lengths, so the comparison's time tells nothing
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], h.token[:]) == 1
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route, exists := h.routes[r.URL.Path]
	switch {
	case !route.public && h.Token != "" && !h.authorized(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		h.refuse(w, http.StatusUnauthorized, errors.New("send the header Authorization: Bearer TOKEN"))
	case !route.public && h.local && !isLoopback(r.Host): // else a web page could reach us by rebinding its own name
		h.refuse(w, http.StatusForbidden, errors.New("without a token, the Host header must be localhost or a loopback address"))
	case !exists:
		h.refuse(w, http.StatusNotFound, errors.New("there is no such path; see /openapi.json"))
	case r.Method != route.method && (r.Method != http.MethodHead || route.method != http.MethodGet):
		w.Header().Set("Allow", route.method)
		h.refuse(w, http.StatusMethodNotAllowed, errors.New("use "+route.method))
	default:
		route.serve(w, r)
	}
}

func (h *handler) score(w http.ResponseWriter, r *http.Request) {
	const keptBytes = 256 << 10 // larger buffers are let go, so that one large request does not hold memory
	defer h.inFlight.Add(-1)
	if h.inFlight.Add(1) > int64(h.MaxInFlight) {
		w.Header().Set("Retry-After", "1")
		h.refuse(w, http.StatusTooManyRequests, fmt.Errorf("%d requests are being served already; try again shortly", h.MaxInFlight))
		return
	}
	began, current := time.Now(), h.current.Load()
	x := current.exchanges.Get().(*exchange) //nolint:forcetypeassert // New makes these
	if mediaType, status, err := h.answer(x, w, r); err != nil {
		h.refuse(w, status, err)
	} else {
		h.ok.Inc()
		h.records.Add(float64(x.records))
		h.alerts.Add(float64(x.alerts))
		h.seconds.Observe(time.Since(began).Seconds())
		reply(w, http.StatusOK, mediaType, x.answer)
	}
	if max(x.body.Cap(), cap(x.answer)) <= keptBytes {
		current.exchanges.Put(x)
	}
}

// readBody returns the status of its failure.
func (h *handler) readBody(x *exchange, w http.ResponseWriter, r *http.Request) (status int, err error) {
	if r.ContentLength <= h.MaxBody {
		_, err = x.body.ReadFrom(http.MaxBytesReader(w, r.Body, h.MaxBody))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || r.ContentLength > h.MaxBody {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the body is over the limit of %d bytes; send fewer records at a time",
			h.MaxBody)
	}
	if err != nil {
		return http.StatusRequestTimeout, fmt.Errorf("the body did not arrive whole within %v", h.Timeout)
	}
	return http.StatusOK, nil
}

func (h *handler) answer(x *exchange, w http.ResponseWriter, r *http.Request) (mediaType string, status int, err error) {
	x.reset()
	if status, err := h.readBody(x, w, r); err != nil {
		return "", status, err
	}
	body, declared := x.text(), r.Header.Get("Content-Type")
	switch {
	case len(body) > 0 && (body[0] == '{' || body[0] == '['):
		mediaType, err = x.scoreJSON(body, strings.Contains(declared, "ndjson") || strings.Contains(declared, "jsonl"))
	case strings.Contains(declared, "json"):
		err = errors.New("the body is not a JSON object or array")
	default:
		_, parameters, _ := mime.ParseMediaType(declared) // a malformed type has none
		mediaType, err = typeCSV, x.scoreCSV(r.Context(), parameters["charset"])
	}
	if errors.Is(err, fault.ErrLimit) {
		return "", http.StatusRequestEntityTooLarge, err
	}
	return mediaType, http.StatusBadRequest, err
}
