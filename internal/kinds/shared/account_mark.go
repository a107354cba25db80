package shared

import api "hashboard.dev/hashboard/api/v1beta1"

// AccountMark is what the annotation of a service account has beside the ownership mark.
type AccountMark struct {
	// Login identifies the account along with its id, which a database may use again.
	Login string `json:"login"`
	// Tokens is spec.tokens as it was last written.
	Tokens []api.ServiceAccountToken `json:"tokens,omitempty"`
	// TakenOver lists the tokens that are the holder's although their names don't show it, such as grafana-operator's.
	TakenOver []TokenRef `json:"takenOver,omitempty"`
}

// TokenRef identifies a token. The id is not enough, since ids start again when Grafana loses its database.
type TokenRef struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}
