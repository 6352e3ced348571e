#pragma once

#include "history/database.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {

/// The message that a sentence in either language was made from; the sentence itself if none fits. Making
/// prose of the result, in the sentence's language, gives the sentence again.
Message message_behind(const std::string& sentence);

/// The part of the migration to format 2 that SQL cannot do. Format 1 stored findings and changes as prose.
void turn_sentences_into_messages(Database& database);

}  // namespace gpuvigil
