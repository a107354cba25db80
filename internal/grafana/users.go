package grafana

import (
	"context"
	"net/url"
)

// User is a member of the organisation.
type User struct {
	ID    int64  `json:"userId"`
	Login string `json:"login"`
	Email string `json:"email"`
}

// Users lists the users who have the text in their login, email address or name. It leaves out service accounts.
func (c *Client) Users(ctx context.Context, text string) (users []User, err error) {
	err = c.get(ctx, c.Link("api", "org", "users")+"?"+url.Values{"query": {text}}.Encode(), &users)
	return users, err
}
