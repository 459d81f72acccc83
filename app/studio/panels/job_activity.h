#pragma once

#include "app/studio/session/job.h"
#include "widgets/controls/activity.h"

namespace flowcurve::studio {

/// The job's progress, with a button that ends it.
inline Activity* activity_of(Job& job, void (Job::*cancel)() = &Job::stop) {
  auto* activity = new Activity;
  QObject::connect(&job, &Job::began, activity, &Activity::begin);
  QObject::connect(&job, &Job::advanced, activity, &Activity::advance);
  QObject::connect(&job, &Job::ended, activity, &Activity::end);
  QObject::connect(activity, &Activity::cancelled, &job, cancel);
  return activity;
}

}  // namespace flowcurve::studio
