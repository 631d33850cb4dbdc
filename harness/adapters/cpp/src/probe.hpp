// The probe operators: they make the calls that their params list, and record what they see.
#pragma once

#include <memory>
#include <mutex>
#include <pine/pine.hpp>

namespace adapter {

class EventList {
 public:
  void add(pine::Object event);
  pine::Array take();

 private:
  std::mutex mutex_;
  pine::Array events_;
};

// The list that each probe initialised from now on records into.
std::shared_ptr<EventList> new_event_list();

// Each probe initialised from now on meets only the others of this job.
void start_meetings();

void register_probes();

}  // namespace adapter
