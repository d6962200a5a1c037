"""The user's side of one conversation, from which a scenario can be made."""

from askgate.sensor.review import Review
from askgate.transcripts.entries import UserMessage
from askgate.transcripts.files import Conversation


class Dialogue:
    def __init__(self, conversation: Conversation) -> None:
        transcript, entries = conversation[0]
        self.messages: list[str] = []  # What the user typed, except replies to a question.
        review = Review()
        for entry in entries:
            review.take(entry)
            if isinstance(entry, UserMessage) and entry.typed and not entry.is_reply:
                self.messages.append(entry.text)
        review.end_turn()
        self.host = transcript.host
        self.folder = transcript.folder
        self.skills = list(dict.fromkeys(skill for _, skill in review.skill_changes if skill))
        # An answer is empty where the user gave none.
        self.answers = [(asked.question, asked.answer) for asked in review.questions if asked.outcome != "went_on"]
