#!/usr/bin/env bash
# Stores a team in the middle of its work: bash write-in-flight.sh in-flight-1.tar.gz
. "$(dirname "$0")/scratch.sh"

teamctl init shop --member alice --member bob --member carol
teamctl remote set origin
teamctl config set escalate_after 876000h
teamctl config set stale_after 876000h
teamctl config set merge.check 'test -e docs/guide.md'
teamctl task add 'User API' --owns 'api/*' --plan
teamctl task add 'Sign-up page' --owns 'web/*'
teamctl task add 'Guide' --owns 'docs/*'
teamctl task add 'Link the page to the API' --owns 'web/*' --after 1 --after 2

# Task 1 awaits its verdict, task 2 is half done, and task 3 has not landed.
as alice claim 1
as alice plan submit 'Hash passwords'
as bob claim 2
commit bob web/form.html
write bob web/form.css
as carol claim 3
commit carol docs/guide.md
as carol done --summary 'Wrote the guide'

# One message is unread, and one is in the outbox, as the remote was away.
teamctl send bob 'Delivered before the upgrade'
mv ../origin.git ../away
as alice send bob 'Queued before the upgrade'
mv ../away ../origin.git

store app app.shop origin.git
