"""The action on conversations."""

from memidx.core.digest_format import Conversation
from memidx.texts import t
from memidx.web.request_context import Form, Notice, RequestContext


def forget(request: RequestContext, form: Form) -> Notice:
    """Delete a conversation for good once the person has agreed, and go on to the list."""
    seen = request.snapshots.recall(form.get("key", ""), Conversation)
    if not request.conversations.named([seen.session]):  # or the name might be the start of another's
        return Notice(t("panel.no_such_conversation"), failed=True)
    request.watch.ask_before_losing([seen.title], "forgotten")
    request.memory.conversation_forget(seen.session)
    request.view, request.params = "conversations", request.lasting
    return Notice(t("panel.forgotten"))
