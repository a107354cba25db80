package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// Error is a refusal by the imitated Grafana. Org's methods return it too.
type Error struct {
	// Code is the HTTP status.
	Code int
	// Status and MessageID each select one of the body shapes that Grafana uses.
	Status, MessageID string
	Message           string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Code, e.Message) }

func httpError(code int, message string) *Error { return &Error{Code: code, Message: message} }

func badRequest(message string) *Error { return httpError(http.StatusBadRequest, message) }

var (
	errBadRequestData = badRequest("bad request data")
	errNoRoute        = httpError(http.StatusNotFound, "Not found")
	errInternal       = httpError(http.StatusInternalServerError, "Internal Server Error")
)

type messageBody struct {
	Message    string `json:"message"`
	Status     string `json:"status,omitempty"`
	MessageID  string `json:"messageId,omitempty"`
	StatusCode int    `json:"statusCode,omitempty"`
}

type idReply struct {
	ID      int64  `json:"id"`
	Message string `json:"message"`
}

// reply is a response. It is encoded after the lock is released, so value must not point at anything that changes.
type reply struct {
	code   int
	header http.Header
	value  any
	text   string
}

func asError(err error) *Error {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused
	}
	return httpError(http.StatusInternalServerError, err.Error())
}

func errorReply(err error) reply {
	refused := asError(err)
	body := messageBody{Message: refused.Message, Status: refused.Status, MessageID: refused.MessageID}
	if refused.MessageID != "" {
		body.StatusCode = refused.Code
	}
	return reply{code: refused.Code, value: body}
}

func (r reply) write(w http.ResponseWriter) {
	if r.value != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	for name, values := range r.header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	w.WriteHeader(r.code)
	// A failed write means that the client has left.
	if r.value != nil {
		_ = json.NewEncoder(w).Encode(r.value)
	} else {
		_, _ = io.WriteString(w, r.text)
	}
}
