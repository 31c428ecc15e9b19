package gate

import (
	"math"
	"path"
	"regexp"
	"strings"
	"sync"
)

// The common kinds of secret are listed here, because a library for them is too
// dear: linking that of gitleaks triples the start-up time of every command.

// secretRule finds one kind of secret.
type secretRule struct {
	what     string
	prefixes string  // with spaces between them; the pattern is tried only where one stands
	pattern  pattern // from the prefix on; its group, if it has one, is the secret
	// guessed marks a rule that goes by a name in front of the value, in any letter case.
	// Tests and manuals are full of made-up values, so it leaves them alone.
	guessed   bool
	plausible func(value string) bool
}

// pattern is a regular expression that is compiled when it is first used.
type pattern func() *regexp.Regexp

func lazy(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var secretRules = sync.OnceValue(func() []secretRule {
	token := func(what, prefixes, rest string) secretRule {
		starts := strings.ReplaceAll(regexp.QuoteMeta(prefixes), " ", "|")
		return secretRule{what: what, prefixes: prefixes, pattern: lazy(`^(?:` + starts + `)` + rest), plausible: isNoPlaceholder}
	}
	return []secretRule{
		token("a private key", "-----BEGIN", `[A-Z ]* PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn]|["'+]|[\w-]+: .*\n)+[A-Za-z0-9+/]{16,}`),
		token("an AWS access key", "AKIA ASIA", `[A-Z0-9]{16}\b`),
		token("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", `[A-Za-z0-9]{36,}`),
		token("a GitHub token", "github_pat_", `\w{60,}`),
		token("a GitLab token", "glpat- glrt- gldt-", `[\w-]{20,}`),
		token("an Anthropic key", "sk-ant-", `[\w-]{24,}`),
		token("an OpenAI key", "sk-", `(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,})`),
		token("a Google key", "AIza", `[\w-]{35}`),
		token("a Google client secret", "GOCSPX-", `[\w-]{28}`),
		token("a Stripe key", "sk_live_ rk_live_", `[A-Za-z0-9]{16,}`),
		token("a Slack token", "xoxb- xoxp- xoxa- xoxs- xapp-", `\d+-[A-Za-z0-9-]{16,}`),
		token("a Slack webhook", "hooks.slack.com/services/", `T\w+/B\w+/\w{20,}`),
		token("an npm token", "npm_", `[A-Za-z0-9]{36}\b`),
		token("a PyPI token", "pypi-AgEI", `[\w-]{50,}`),
		token("a Hugging Face token", "hf_", `[A-Za-z]{34}\b`),
		token("a SendGrid key", "SG.", `[\w-]{22}\.[\w-]{43}`),
		token("a DigitalOcean token", "dop_v1_ doo_v1_", `[a-f0-9]{64}`),
		token("a Shopify token", "shpat_ shpss_", `[a-fA-F0-9]{32}`),
		token("an Azure storage key", "AccountKey=", `[A-Za-z0-9+/]{86}==`),
		token("an age key", "AGE-SECRET-KEY-1", `[A-Z0-9]{58}`),
		{
			what: "a password in an address", prefixes: "://", guessed: true, plausible: isRealLogin,
			pattern: lazy(`^://[\w.%+-]*:([^\s:@/'"<>${}*]{6,}@[\w-]+(?:\.[\w-]+)+)`),
		},
		{
			what: "what looks like a key or password", guessed: true, plausible: looksRandom,
			prefixes: "secret token passw apikey api_key api-key access_key accesskey private_key",
			pattern:  lazy(`^[\w-]{3,30}["']?[ \t]*(?::=|=>|=|:)[ \t]*["']?([\w+/=-]{20,})(?:["'\s,;]|$)`),
		},
	}
})

type secret struct {
	what, value string
	line        int
}

func secretsIn(file, text string) (found []secret) {
	const longest = 600 // of the text that one secret can span
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		text = strings.ReplaceAll(text[2:], "\x00", "") // UTF-16, as PowerShell writes it; every secret is ASCII
	}
	if text == "" || isBinary(text) {
		return nil
	}
	lower, madeUp := asciiLower(text), isTestFile(file) || isIllustration(file)
	for _, rule := range secretRules() {
		searched := text
		if rule.guessed {
			searched = lower
		}
		if rule.guessed && madeUp {
			continue
		}
		for prefix := range strings.FieldsSeq(rule.prefixes) {
			for _, at := range placesOf(searched, prefix) {
				if !rule.guessed && at > 0 && isAlphanumeric(text[at-1]) {
					continue
				}
				match := rule.pattern().FindStringSubmatch(text[at:min(len(text), at+longest)])
				if match != nil && rule.plausible(match[len(match)-1]) {
					found = append(found, secret{what: rule.what, value: match[len(match)-1], line: 1 + strings.Count(text[:at], "\n")})
				}
			}
		}
	}
	return found
}

// SecretIn says what kind of secret a text has, such as "a GitHub token", or returns "".
func SecretIn(text string) string {
	if found := secretsIn("", text); len(found) > 0 {
		return found[0].what
	}
	return ""
}

func placesOf(text, part string) (places []int) {
	for from := 0; ; {
		at := strings.Index(text[from:], part)
		if at < 0 {
			return places
		}
		places = append(places, from+at)
		from += at + len(part)
	}
}

// isBinary goes by git's rule: a zero byte near the start.
func isBinary(text string) bool { return strings.ContainsRune(text[:min(len(text), 8000)], 0) }

// asciiLower keeps every byte in its place, which strings.ToLower does not.
func asciiLower(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isIllustration(file string) bool {
	file = strings.ToLower(file)
	return isOneOf(path.Ext(file), ".md .mdx .rst .adoc .lock .sum .snap") ||
		containsAny("/"+file, "example sample fixture testdata mock -lock. /test/ /tests/ /__tests__/")
}

func isNoPlaceholder(value string) bool {
	return !strings.HasSuffix(value, "EXAMPLE") && !containsAny(strings.ToLower(value), "xxxxxxxx your")
}

const placeholderWords = "example sample dummy fake test change your placeholder secret passw xxxx"

// isRealLogin takes PASSWORD@HOST.
func isRealLogin(value string) bool {
	password, host, _ := strings.Cut(strings.ToLower(value), "@")
	local := containsAny(host, "localhost 127.0.0.1 0.0.0.0") || isOneOf(path.Ext(host), ".test .invalid .local")
	return !local && !containsAny(password, placeholderWords+" %s") && !isOneOf(password, "postgres")
}

// looksRandom tells a generated value from a name, a path or a phrase.
func looksRandom(value string) bool {
	const leastEntropy, leastSwitches = 3.3, 4
	entropy, switches := 0.0, 0
	for _, n := range bagOf(strings.Split(value, "")) {
		share := float64(n) / float64(len(value))
		entropy -= share * math.Log2(share)
	}
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	for i := 1; i < len(value); i++ {
		if isDigit(value[i]) != isDigit(value[i-1]) {
			switches++
		}
	}
	return entropy >= leastEntropy && switches >= leastSwitches && !containsAny(strings.ToLower(value), placeholderWords)
}
