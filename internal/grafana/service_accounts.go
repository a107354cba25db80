package grafana

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// AccountSettings is what can be changed about a service account. The generated client's models omit false values.
type AccountSettings struct {
	Name       string `json:"name"`
	Role       string `json:"role"`
	IsDisabled bool   `json:"isDisabled"`
}

// ServiceAccount is a stored service account.
type ServiceAccount struct {
	AccountSettings
	ID    int64 `json:"id"`
	OrgID int64 `json:"orgId"`
	// Login is made from the name that the account was created with, and never changes.
	Login string `json:"login"`
	// Created is set only by Client.ServiceAccount.
	Created string `json:"createdAt"`
}

// Token is a service account's token, without its key.
type Token struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	// Expiration is zero for a token that never expires.
	Expiration time.Time `json:"expiration"`
	HasExpired bool      `json:"hasExpired"`
	IsRevoked  bool      `json:"isRevoked"`
}

func (c *Client) accountLink(id int64, below ...string) string {
	return c.Link(append([]string{"api", "serviceaccounts", strconv.FormatInt(id, 10)}, below...)...)
}

// ServiceAccounts lists the organisation's service accounts.
func (c *Client) ServiceAccounts(ctx context.Context) ([]*ServiceAccount, error) {
	return allPages(1000, func(limit, page int64) ([]*ServiceAccount, error) {
		var reply struct{ ServiceAccounts []*ServiceAccount }
		err := c.get(ctx, fmt.Sprintf("%s?perpage=%d&page=%d", c.Link("api", "serviceaccounts", "search"), limit, page), &reply)
		return reply.ServiceAccounts, err
	})
}

// ServiceAccount returns nil if no account has the id.
func (c *Client) ServiceAccount(ctx context.Context, id int64) (*ServiceAccount, error) {
	return getOrNil[ServiceAccount](ctx, c, c.accountLink(id))
}

// CreateServiceAccount fails with a 400 if the login is taken. After a 500, the account may exist all the same.
func (c *Client) CreateServiceAccount(ctx context.Context, settings AccountSettings) (created ServiceAccount, err error) {
	err = c.call(ctx, http.MethodPost, c.Link("api", "serviceaccounts"), settings, &created)
	return created, err
}

// UpdateServiceAccount replaces an account's settings.
func (c *Client) UpdateServiceAccount(ctx context.Context, id int64, settings AccountSettings) error {
	return c.call(ctx, http.MethodPatch, c.accountLink(id), settings, nil)
}

// DeleteServiceAccount deletes an account and all its tokens.
func (c *Client) DeleteServiceAccount(ctx context.Context, id int64) error {
	return c.call(ctx, http.MethodDelete, c.accountLink(id), nil, nil)
}

// Tokens lists an account's tokens, including the expired ones.
func (c *Client) Tokens(ctx context.Context, accountID int64) (tokens []Token, err error) {
	err = c.get(ctx, c.accountLink(accountID, "tokens"), &tokens)
	return tokens, err
}

// CreateToken returns a new token's id and its key, which Grafana never shows again. With a secondsToLive of 0 it never expires.
func (c *Client) CreateToken(ctx context.Context, accountID int64, name string, secondsToLive int64) (id int64, key string, _ error) {
	body := struct {
		Name          string `json:"name"`
		SecondsToLive int64  `json:"secondsToLive"`
	}{name, secondsToLive}
	var reply struct {
		ID  int64
		Key string
	}
	err := c.call(ctx, http.MethodPost, c.accountLink(accountID, "tokens"), body, &reply)
	return reply.ID, reply.Key, err
}

// DeleteToken deletes a token, and succeeds if it is already gone.
func (c *Client) DeleteToken(ctx context.Context, accountID, id int64) error {
	if err := c.call(ctx, http.MethodDelete, c.accountLink(accountID, "tokens", strconv.FormatInt(id, 10)), nil, nil); !IsNotFound(err) {
		return err
	}
	return nil
}

// OwnLogin returns the login that the client signs in as, or "" if this Grafana doesn't tell a service account that.
func (c *Client) OwnLogin(ctx context.Context) (string, error) {
	var reply struct{ Login string }
	if err := c.get(ctx, c.Link("api", "user"), &reply); !IsUnavailable(err) {
		return reply.Login, err
	}
	return "", nil
}

// SignsInWith reports whether key is the client's token.
func (c *Client) SignsInWith(key string) bool { return key != "" && key == c.transport.config.Token }
